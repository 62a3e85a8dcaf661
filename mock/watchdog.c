#include "mock/watchdog.h"

#include "base/clock.h"
#include "base/detached.h"
#include "base/files.h"
#include "mock/deferral.h"
#include "mock/misuse.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Whenever the thread steps in, later commands lose their chance to go first. So it leaves alone a program that may
 * only have been kept off the processor, and commands that no one could see. */
#define MS UINT64_C(1000000)
#define TICK_NS (2 * MS)
#define ASLEEP_FOR_CALLBACK_NS (2 * MS)
#define ASLEEP_FOR_MEMORY_NS (20 * MS)
#define NO_CALL_NS (250 * MS)
#define NO_COMMAND_NS (1000 * MS) /* while the program makes calls that wait for nothing */
#define NO_FLUSH_NS (2600 * MS)   /* not a round number, for which programs sleep */
#define WAKING_NS (150 * MS)

bool mock_is_watched;

static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static _Thread_local bool is_watchdog;
static _Atomic bool is_exiting;
static bool is_parked, is_acting, has_destructors;

/* Of the program. */
static bool has_called;
static pid_t last_caller;
static _Thread_local pid_t own_id;

/* When we last flushed for the program; or 0. */
static uint64_t flushed_ns;

struct watch {
    uint64_t called_ns, awake_ns, ran_ns; /* when the program was last seen to do each */
    uint64_t ended;
    enum sight served; /* the least that has been run since the last call; or SIGHT_COUNT */
};

void mock_note_call(void)
{
    if (is_parked)
        pthread_cond_broadcast(&changed);
    has_called = true;
    if (is_watchdog)
        return;
    last_caller = own_id = own_id ? own_id : gettid();
    /* A program that was busy has done no wrong. One that goes on the moment its callback comes was waiting for it. */
    if (flushed_ns && clock_read_ns(CLOCK_MONOTONIC) - flushed_ns < WAKING_NS)
        misuse_report(MOCK_MISUSE_UNFLUSHED, "before this call the program waited for the callback of a command in a "
                                             "queue that was not flushed; call clFlush on that queue");
    flushed_ns = 0;
}

/* One that has ended counts too. */
static bool is_asleep(pid_t thread)
{
    char path[64];
    char stat[128];
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread);
    if (file_read_start(path, stat, sizeof stat) < 0)
        return errno == ENOENT;
    const char *name_end = strrchr(stat, ')');
    return name_end && strncmp(name_end, ") S", 3) == 0;
}

/* Callbacks come after all commands, so that the program does not wake in the middle of the draw. */
static void act(enum sight least, bool has_flushed)
{
    is_acting = true;
    deferrals_want_flushed(least);
    while (command_run_drawn())
        continue;
    flushed_ns = has_flushed ? clock_read_ns(CLOCK_MONOTONIC) : flushed_ns;
    mock_notify();
    is_acting = false;
    pthread_cond_broadcast(&changed);
}

/* Which commands the program has gone without for long enough; SIGHT_COUNT for none. */
static enum sight find_overdue(const struct watch *watch, uint64_t now_ns)
{
    uint64_t asleep_ns = now_ns - watch->awake_ns;
    bool is_late = asleep_ns >= ASLEEP_FOR_MEMORY_NS || now_ns - watch->called_ns >= NO_CALL_NS ||
                   now_ns - watch->ran_ns >= NO_COMMAND_NS;
    if (is_late && has_destructors)
        return SIGHT_NONE;
    if (is_late && deferrals.flushed[SIGHT_MEMORY])
        return SIGHT_MEMORY;
    return (is_late || asleep_ns > ASLEEP_FOR_CALLBACK_NS) && deferrals.flushed[SIGHT_CALLBACK] ? SIGHT_CALLBACK
                                                                                                : SIGHT_COUNT;
}

static void look(struct watch *watch, bool was_asleep)
{
    uint64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
    if (has_called || mock_unlocked_count) {
        watch->called_ns = now_ns;
        watch->served = SIGHT_COUNT;
    }
    if (has_called || mock_unlocked_count || !was_asleep)
        watch->awake_ns = now_ns;
    size_t visible = deferrals.flushed[SIGHT_CALLBACK] + deferrals.flushed[SIGHT_MEMORY] +
                     (has_destructors ? deferrals.flushed[SIGHT_NONE] : 0);
    if (!visible || deferrals.running || deferrals.ended != watch->ended)
        watch->ran_ns = now_ns;
    watch->ended = deferrals.ended;
    has_called = false;
    enum sight overdue = find_overdue(watch, now_ns);
    if (overdue < watch->served) {
        watch->served = overdue;
        watch->ran_ns = now_ns;
        act(overdue, false);
    } else if (now_ns - watch->called_ns >= NO_FLUSH_NS) {
        is_parked = !deferrals_flush_wanted();
        if (!is_parked)
            act(SIGHT_CALLBACK, true);
    }
}

static void *run(void *unused)
{
    is_watchdog = true;
    uint64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
    struct watch watch = {now_ns, now_ns, now_ns, 0, SIGHT_COUNT};
    for (pid_t caller = 0; !is_exiting;) {
        nanosleep(&(struct timespec){0, TICK_NS}, NULL);
        bool was_asleep = caller && is_asleep(caller);
        lock_take(&mock_lock);
        mock_call = &mock_own_call;
        mock_call->function = API_clFlush;
        if (!is_exiting)
            look(&watch, was_asleep);
        while (is_parked && !has_called)
            lock_wait(&mock_lock, &changed, 0);
        watch.ran_ns = is_parked ? clock_read_ns(CLOCK_MONOTONIC) : watch.ran_ns;
        is_parked = false;
        caller = deferrals.count ? last_caller : 0;
        lock_give(&mock_lock);
    }
    return unused;
}

/* The program's callbacks must not meet what its exit handlers have left. */
static void stop(void)
{
    is_exiting = true;
}

void watchdog_start(void)
{
    if (mock_is_watched)
        return;
    if (!detached_start(run, NULL))
        message("the mock cannot start a thread, so commands run only while a call waits");
    mock_is_watched = true;
    mock_note_call();
    atexit(stop);
}

void watchdog_add_destructor(void)
{
    has_destructors = true;
    watchdog_start();
}

void watchdog_reset(void)
{
    while (is_acting && !is_watchdog)
        lock_wait(&mock_lock, &changed, 0);
    mock_call = &mock_own_call;
    has_destructors = false;
    flushed_ns = 0;
}

void watchdog_forget(void)
{
    changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    mock_is_watched = is_watchdog = is_parked = is_acting = false;
    own_id = 0;
}
