#include "tracer/collector.h"

#include "base/clock.h"
#include "tracer/commands.h"

#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>

enum { EXIT_WAIT_NS = 500000000 };

static enum { NOT_STARTED, RUNNING, STOPPED } state;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_t thread;
static sem_t work;
static _Atomic bool is_due, is_exiting;

static void *run(void *unused)
{
    for (bool is_last = false; !is_last;) {
        sem_wait(&work);
        is_last = is_exiting;
        if (atomic_exchange(&is_due, false))
            commands_collect();
    }
    return unused;
}

/* Registered after the driver's own exit handlers, so it runs before them. */
static void stop(void)
{
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    bool is_running = state == RUNNING;
    state = STOPPED;
    pthread_mutex_unlock(&lock);
    if (!is_running)
        return;
    is_exiting = true;
    sem_post(&work);
    uint64_t end_ns = clock_read_ns(CLOCK_REALTIME) + EXIT_WAIT_NS;
    pthread_timedjoin_np(thread, NULL, &(struct timespec){(time_t)(end_ns / 1000000000), (long)(end_ns % 1000000000)});
}

static void start(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sem_init(&work, 0, 0);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    state = pthread_create(&thread, NULL, run, NULL) == 0 ? RUNNING : STOPPED;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    atexit(stop);
}

void collector_wake(void)
{
    if (atomic_exchange(&is_due, true))
        return;
    pthread_mutex_lock(&lock);
    if (state == NOT_STARTED)
        start();
    if (state == RUNNING)
        sem_post(&work);
    pthread_mutex_unlock(&lock);
}

static void CL_CALLBACK on_watched_command(cl_event event, cl_int status, void *unused)
{
    (void)event, (void)status, (void)unused;
    collector_wake();
}

void collector_watch(const cl_icd_dispatch *next, cl_event event)
{
    next->clSetEventCallback(event, CL_COMPLETE, on_watched_command, NULL);
}

void collector_forget(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    state = NOT_STARTED;
    is_due = false;
}
