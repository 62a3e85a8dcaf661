#include "base/detached.h"

#include <pthread.h>
#include <signal.h>

bool detached_start(void *(*run)(void *data), void *data)
{
    sigset_t all;
    sigset_t mask;
    pthread_t thread;
    sigfillset(&all);
    for (const int *fault = (const int[]){SIGSEGV, SIGBUS, SIGFPE, SIGILL, 0}; *fault; fault++)
        sigdelset(&all, *fault);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    bool has_started = pthread_create(&thread, NULL, run, data) == 0;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    if (has_started)
        pthread_detach(thread);
    return has_started;
}
