#include "mock/wait.h"

#include "base/clock.h"
#include "mock/deferral.h"
#include "mock/misuse.h"
#include "mock/recorded/recorded.h"

#include <sys/single_threaded.h>

enum {
    PATIENCE_NS = 1000000000, /* for a flush from another thread, or for the polling to stop */
    FEWEST_POLLS = 10,
    POLLS_AFTER_A_HANG = 100,
};

static pthread_cond_t something_changed = PTHREAD_COND_INITIALIZER;
static size_t waiting_threads;
/* The run has failed then, and a loop should not cost a second a turn. */
static bool has_broken_a_hang;
static struct need user_events_need;

void wait_wake(void)
{
    if (waiting_threads)
        pthread_cond_broadcast(&something_changed);
}

void wait_forget_threads(void)
{
    something_changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    waiting_threads = 0;
}

void wait_reset(void)
{
    has_broken_a_hang = false;
    user_events_need = (struct need){0};
}

static void flush(struct queue *queue)
{
    if (UNLIKELY(deferrals.count) && queue) {
        deferral_flush(queue);
        wait_wake();
    }
}

static void break_hang(struct event *unflushed, const char *how)
{
    const struct api_member *type = api_find_member(&api_types[API_TYPE_COMMAND_TYPE], unflushed->type);
    misuse_report(MOCK_MISUSE_UNFLUSHED,
                  "this %s would never end: it needs a %s in a queue that was not flushed; call clFlush on that queue",
                  how, type ? type->name : "command");
    has_broken_a_hang = true;
    flush(unflushed->queue);
}

/* `end_ns` is 0 for no limit. */
static void sleep_until(uint64_t end_ns)
{
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    waiting_threads++;
    lock_wait(&mock_lock, &something_changed, end_ns);
    mock_call = &mock_own_call;
    waiting_threads--;
    pthread_setcancelstate(cancel_state, NULL);
}

static void await_flush(struct event *unflushed)
{
    struct need *need = &unflushed->deferral->need;
    uint64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
    if (!need->since_ns || need->polls)
        *need = (struct need){.since_ns = now_ns};
    if (__libc_single_threaded || has_broken_a_hang || now_ns - need->since_ns >= PATIENCE_NS)
        break_hang(unflushed, "wait");
    else
        sleep_until(need->since_ns + PATIENCE_NS);
}

static void wait_a_while(struct event *event)
{
    if (command_run_drawn())
        return;
    /* The callbacks that are due may be what ends the wait. */
    if (mock_call->first_notice) {
        mock_notify();
        return;
    }
    struct event *unflushed = deferral_find_unflushed(event);
    if (unflushed)
        await_flush(unflushed);
    else
        sleep_until(0);
}

static cl_int wait_for(struct event *event)
{
    while (!event_has_ended(event))
        wait_a_while(event);
    event_clock_reach(event->end_ns);
    if (event->status == CL_COMPLETE)
        return recorded_check_event(event);
    if (event->queue)
        event->queue->has_untold_failure = false;
    return reject(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event that it waited for failed with %d",
                  event->status);
}

/* As GPUs do, and so that a program does not take what a failed launch has left for its results. */
static cl_int tell_failure(struct queue *queue)
{
    if (LIKELY(!queue->has_untold_failure))
        return CL_SUCCESS;
    queue->has_untold_failure = false;
    return reject(CL_OUT_OF_RESOURCES, "an earlier command of the queue has failed");
}

static void demand(struct event *event)
{
    if (UNLIKELY(event->deferral))
        deferral_want(event);
    flush(event->queue);
}

cl_int wait_for_command(struct event *event)
{
    demand(event);
    TRY(wait_for(event));
    return tell_failure(event->queue);
}

cl_int mock_clWaitForEvents(cl_uint count, const cl_event *list)
{
    if (count == 0 || !list)
        return reject(CL_INVALID_VALUE, "no event is given");
    TRY(command_check_events(NULL, count, list, CL_INVALID_EVENT));
    for (size_t i = 0; deferrals.count && i < count; i++)
        demand(object_find(list[i], API_TYPE_EVENT));
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < count; i++) {
        /* Another thread may have released it while we waited for those before. */
        struct event *event = object_hold(object_find(list[i], API_TYPE_EVENT));
        cl_int outcome = event ? wait_for(event) : CL_SUCCESS;
        status = status == CL_SUCCESS ? outcome : status;
        object_drop(event);
    }
    return status;
}

cl_int mock_clFlush(struct queue *queue)
{
    flush(queue);
    return CL_SUCCESS;
}

cl_int mock_clFinish(struct queue *queue)
{
    uint64_t last = queue->command_count;
    for (struct event *each = queue->first; deferrals.count && each; each = each->later)
        deferral_want(each);
    flush(queue);
    object_hold(queue);
    while (queue->first && queue->first->number <= last)
        wait_a_while(queue->first);
    event_clock_reach(queue->end_ns);
    cl_int status = tell_failure(queue);
    if (status == CL_SUCCESS && UNLIKELY(store_debtors))
        status = recorded_check_wait((struct ticket){object_handle(queue), last}, true);
    object_drop(queue);
    return status;
}

/* A program that enqueues between its polls is getting on with its work. */
static bool is_polled_without_end(struct need *need)
{
    uint64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
    if (need->polls == 0 || need->serial != deferrals.serial)
        *need = (struct need){.since_ns = now_ns, .serial = deferrals.serial};
    need->polls++;
    bool is_endless = (need->polls >= FEWEST_POLLS && now_ns - need->since_ns >= PATIENCE_NS) ||
                      (need->polls >= POLLS_AFTER_A_HANG && has_broken_a_hang);
    need->polls = is_endless ? 0 : need->polls;
    return is_endless;
}

/* Anything may be going to set it, so only trying tells whether it was an unflushed command's callback. */
static void poll_user_event(struct event *event)
{
    if (mock_call->first_notice || !is_polled_without_end(&user_events_need) || !deferrals_flush_wanted())
        return;
    while (command_run_drawn())
        continue;
    mock_notify();
    if (event_has_ended(event))
        misuse_report(MOCK_MISUSE_UNFLUSHED, "this polling would never end: the user event is set by the callback of a "
                                             "command in a queue that was not flushed; call clFlush on that queue");
}

/* One poll is enough for a flushed command: how long the program has slept before it must not matter. What holds a user
 * event back may be the callback of any flushed command. */
void wait_poll(struct event *event)
{
    bool is_flushed = !event->deferral || event->deferral->is_flushed;
    if (is_flushed)
        deferral_want(event);
    while (is_flushed && !event_has_ended(event) && command_run_drawn())
        continue;
    if (!event->queue && !event_has_ended(event))
        poll_user_event(event);
    if (!event->deferral || !is_polled_without_end(&event->deferral->need))
        return;
    struct event *unflushed = event->deferral->is_flushed ? deferral_find_unflushed(event) : event;
    if (unflushed)
        break_hang(unflushed, "polling");
}
