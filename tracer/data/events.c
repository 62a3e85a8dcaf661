#include "tracer/data/events.h"

#include "tracer/callbacks.h"
#include "tracer/collector.h"
#include "tracer/commands.h"
#include "tracer/data/pending.h"
#include "tracer/probe.h"
#include "tracer/thread.h"

#include <stdlib.h>
#include <sys/queue.h>

enum { SHORT_LIST = 64 };

/* Lanes and their members stay in their lists while a thread that has dropped the lock is at them. */
struct held {
    TAILQ_ENTRY(held) link;
    const cl_icd_dispatch *next;
    cl_event event;
    uint64_t call_start_ns, call_end_ns;
    struct pending *pending; /* NULL once it has ended */
    unsigned visitors;
    bool is_watched;
};

TAILQ_HEAD(held_list, held);

/* The events of one queue, by the start of their calls. */
struct lane {
    LIST_ENTRY(lane) link;
    cl_command_queue queue;
    bool is_in_order;
    struct held_list members;
    size_t count;
    unsigned visitors;
};

struct callback {
    cl_event event;
    cl_int status;
};

static LIST_HEAD(, lane) lanes;
static struct held_list spent = TAILQ_HEAD_INITIALIZER(spent); /* ended, and to be released */
static _Atomic size_t held_count;
static struct blob callbacks;

static struct callback *find_callback(cl_event event)
{
    struct callback *all = (struct callback *)callbacks.bytes;
    for (size_t i = callbacks.size / sizeof *all; i > 0; i--)
        if (all[i - 1].event == event)
            return &all[i - 1];
    return NULL;
}

void events_enter_callback(cl_event event, cl_int status)
{
    data_lock();
    blob_add(&callbacks, &(struct callback){event, status}, sizeof(struct callback));
    data_unlock();
}

void events_leave_callback(cl_event event)
{
    data_lock();
    struct callback *callback = find_callback(event);
    if (callback) {
        callbacks.size -= sizeof *callback;
        memmove(callback, callbacks.bytes + callbacks.size, sizeof *callback);
    }
    data_unlock();
    if (held_count > 0 && callback_awaits_destructor())
        collector_wake();
}

static struct lane *find_or_add_lane(const struct call *call, cl_command_queue queue)
{
    struct lane *lane = NULL;
    LIST_FOREACH(lane, &lanes, link)
    if (lane->queue == queue)
        return lane;
    lane = data_allocate(call, sizeof *lane);
    if (lane) {
        lane->queue = queue;
        TAILQ_INIT(&lane->members);
        LIST_INSERT_HEAD(&lanes, lane, link);
    }
    return lane;
}

static void insert(struct lane *lane, struct held *held)
{
    struct held *before = TAILQ_LAST(&lane->members, held_list);
    while (before && before->call_start_ns > held->call_start_ns)
        before = TAILQ_PREV(before, held_list, link);
    if (before)
        TAILQ_INSERT_AFTER(&lane->members, before, held, link);
    else
        TAILQ_INSERT_HEAD(&lane->members, held, link);
    lane->count++;
    held_count++;
}

bool events_add(const struct call *call, struct pending *pending)
{
    int8_t position = call->function->queue;
    cl_command_queue queue = position >= 0 ? call_pointer(call, position) : commands_queue_of(call, call->event);
    struct question properties = {API_clGetCommandQueueInfo, (uintptr_t)queue, 0, CL_QUEUE_PROPERTIES};
    bool is_in_order = queue && !(probe_number(call, properties) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    data_lock();
    struct lane *lane = find_or_add_lane(call, queue);
    struct held *held = lane ? data_allocate(call, sizeof *held) : NULL;
    if (held) {
        *held = (struct held){.next = call_next(call),
                              .event = call->event,
                              .call_start_ns = call->start_ns,
                              .call_end_ns = call->end_ns,
                              .pending = pending};
        lane->is_in_order = is_in_order && (lane->is_in_order || lane->count == 0);
        insert(lane, held);
    }
    data_unlock();
    return held != NULL;
}

/* Drops the lock. */
static cl_int ask(struct held *held)
{
    const struct callback *callback = find_callback(held->event);
    if (callback)
        return callback->status;
    /* The program may do nothing more than wait for a destructor callback that our event holds back. */
    bool watch = !held->is_watched && callback_awaits_destructor() && this_thread.callback_depth == 0 &&
                 held->next->clSetEventCallback;
    held->is_watched |= watch;
    held->visitors++;
    data_unlock();
    cl_int status = probe_event_status(held->next, held->event);
    if (watch && status > CL_COMPLETE)
        collector_watch(held->next, held->event);
    data_lock();
    held->visitors--;
    return status;
}

static void poll_lane(struct lane *lane, enum poll_depth depth, void *data)
{
    bool stops = lane->is_in_order || (depth == POLL_QUICKLY && lane->count > SHORT_LIST);
    /* Of two calls that overlap, either may have reached the queue first. Later calls cannot matter to our caller, and
     * might never stop coming. */
    uint64_t until_ns = lane->count ? TAILQ_LAST(&lane->members, held_list)->call_start_ns : 0;
    struct held *next = NULL;
    for (struct held *held = TAILQ_FIRST(&lane->members); held && held->call_start_ns <= until_ns; held = next) {
        cl_int status = held->pending ? ask(held) : CL_COMPLETE;
        if (held->pending)
            pending_hear(held->pending, status, data);
        if (status <= CL_COMPLETE)
            held->pending = NULL;
        else if (stops && held->pending)
            until_ns = word_min(until_ns, held->call_end_ns);
        next = TAILQ_NEXT(held, link);
        if (!held->pending && held->visitors == 0) {
            TAILQ_REMOVE(&lane->members, held, link);
            TAILQ_INSERT_TAIL(&spent, held, link);
            lane->count--;
        }
    }
}

/* Drops the lock. */
static void release_spent(void)
{
    for (;;) {
        struct held *held = TAILQ_FIRST(&spent);
        while (held && find_callback(held->event))
            held = TAILQ_NEXT(held, link);
        if (!held)
            return;
        TAILQ_REMOVE(&spent, held, link);
        held_count--;
        data_unlock();
        held->next->clReleaseEvent(held->event);
        free(held);
        data_lock();
    }
}

void events_poll(enum poll_depth depth, void *data)
{
    if (held_count == 0)
        return;
    data_lock();
    for (struct lane *lane = LIST_FIRST(&lanes), *next = NULL; lane; lane = next) {
        lane->visitors++;
        poll_lane(lane, depth, data);
        next = LIST_NEXT(lane, link);
        if (--lane->visitors == 0 && lane->count == 0) {
            LIST_REMOVE(lane, link);
            free(lane);
        }
    }
    /* The last release of an event takes locks that the driver may hold during any callback. */
    bool is_in_callback = this_thread.callback_depth > 0;
    if (!is_in_callback)
        release_spent();
    bool needs_help = is_in_callback && (callback_awaits_destructor() || !TAILQ_EMPTY(&spent));
    data_unlock();
    if (needs_help)
        collector_wake();
}

void events_collect(void)
{
    if (held_count == 0)
        return;
    if (this_thread.callback_depth == 0)
        events_poll(POLL_QUICKLY, NULL);
    else if (callback_awaits_destructor())
        collector_wake();
}

static bool list_has(const struct held_list *list, cl_event event)
{
    const struct held *held = TAILQ_LAST(list, held_list);
    while (held && held->event != event)
        held = TAILQ_PREV(held, held_list, link);
    return held != NULL;
}

bool events_hold(cl_event event)
{
    if (held_count == 0)
        return false;
    data_lock();
    bool holds = list_has(&spent, event);
    for (const struct lane *lane = LIST_FIRST(&lanes); lane && !holds; lane = LIST_NEXT(lane, link))
        holds = list_has(&lane->members, event);
    data_unlock();
    return holds;
}

void events_forget(void)
{
    LIST_INIT(&lanes);
    TAILQ_INIT(&spent);
    held_count = 0;
    callbacks.size = 0;
}
