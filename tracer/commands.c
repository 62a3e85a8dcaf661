#include "tracer/commands.h"

#include "base/free_list.h"
#include "trace/times_writer.h"
#include "tracer/callbacks.h"
#include "tracer/collector.h"
#include "tracer/data/events.h"
#include "tracer/faults/late.h"
#include "tracer/probe.h"
#include "tracer/recording.h"
#include "tracer/thread.h"

#include <stdlib.h>

enum {
    POLL_EVERY = 512, /* commands, for programs that never wait */
    SHORT_LIST = 64,  /* an out-of-order queue with no more than this is always looked through */
    BATCH = 32,       /* commands that are asked about while the lock is dropped once */
};

/* In its queue's list, which any thread appends to and only the collecting thread removes from. */
struct command {
    struct command *next;
    cl_event event;
    uint64_t call_start_ns, call_end_ns;
    struct times_slot slot;
    bool is_watched;
};

struct pass {
    bool has_ended, watches, scans;
};

/* Commands that follow one another in a list, and what the driver has said of them. */
struct batch {
    size_t count, ended_count;
    struct command *commands[BATCH];
    struct trace_times times[BATCH];
    cl_event ended[BATCH];
};

static struct times_writer times_writer;
static struct free_list spare_commands;
static struct queue **active;
static size_t active_capacity;
static _Atomic size_t active_count;

bool commands_will_time(const struct call *call, struct queue **queue)
{
    if (!recording.device_times || call->function->queue < 0)
        return recording.device_times;
    *queue = queues_find_timed(&call->thread->last_queue, call_pointer(call, call->function->queue));
    return *queue != NULL;
}

cl_command_queue commands_queue_of(const struct call *call, cl_event event)
{
    cl_command_queue queue = NULL;
    call->thread->is_probing = true;
    cl_int status = call_next(call)->clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(void *), &queue, NULL);
    call->thread->is_probing = false;
    return status == CL_SUCCESS ? queue : NULL;
}

static bool activate(struct queue *queue)
{
    if (queue->active_place)
        return true;
    if (active_count == active_capacity) {
        struct queue **larger = reallocarray(active, 2 * active_capacity + 8, sizeof(void *));
        if (!larger)
            return false;
        active = larger;
        active_capacity = 2 * active_capacity + 8;
    }
    active[active_count] = queue;
    queue->active_place = ++active_count;
    return true;
}

static void deactivate(struct queue *queue)
{
    struct queue *moved = active[--active_count];
    active[queue->active_place - 1] = moved;
    moved->active_place = queue->active_place;
    queue->active_place = 0;
}

/* Returns false if the command has not ended. Asking for the times of one that has not is an error, which some
 * drivers log, so the status comes first unless we know. */
static bool read_times(const cl_icd_dispatch *next, cl_event event, bool has_ended, struct trace_times *times)
{
    struct thread *thread = thread_self();
    thread->is_probing = true;
    times->status = has_ended ? late_status(event, CL_COMPLETE) : probe_event_status(next, event);
    uint64_t *stamps[] = {&times->queued_ns, &times->submit_ns, &times->start_ns, &times->end_ns};
    for (cl_uint i = 0; i < COUNT_OF(stamps) && times->status == CL_COMPLETE; i++) {
        if (next->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_QUEUED + i, sizeof *stamps[i], stamps[i], NULL)) {
            *stamps[i] = 0;
            times->status = probe_event_status(next, event);
        }
    }
    thread->is_probing = false;
    return times->status <= CL_COMPLETE;
}

/* In order, one question can answer for the whole list. Drops queue_lock. */
static bool have_all_ended(const struct queue *queue)
{
    if (queue->is_out_of_order || !queue->last || queue->pending < 3)
        return false;
    cl_event last = queue->last->event;
    pthread_mutex_unlock(&queue_lock);
    bool has_ended = probe_event_status(queue->next, last) == CL_COMPLETE;
    pthread_mutex_lock(&queue_lock);
    return has_ended;
}

/* Without queue_lock: only the link of a list's last command can change meanwhile. Returns false if it has stopped at
 * a command that has not ended. */
static bool ask_batch(const cl_icd_dispatch *next, struct command *command, struct pass pass, struct batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        batch->commands[i] = command = i ? command->next : command;
        batch->times[i] = (struct trace_times){0};
        if (read_times(next, command->event, pass.has_ended, &batch->times[i]))
            continue;
        if (pass.watches && !command->is_watched) {
            command->is_watched = true;
            collector_watch(next, command->event);
        }
        if (!pass.scans) {
            batch->count = i;
            return false;
        }
    }
    return true;
}

/* The batch starts after `before`. Returns the last command that stays, for the next one. */
static struct command *remove_ended(struct queue *queue, struct command *before, struct batch *batch)
{
    uint64_t now_ns = batch->count ? clock_now_ns(&this_thread.clock, false) : 0;
    for (size_t i = 0; i < batch->count; i++) {
        struct command *command = batch->commands[i];
        struct trace_times *times = &batch->times[i];
        if (times->status > CL_COMPLETE) {
            before = command;
            continue;
        }
        *(before ? &before->next : &queue->first) = command->next;
        if (queue->last == command)
            queue->last = before;
        queue->pending--;
        device_clock_convert(queue->clock, (struct device_bounds){command->call_start_ns, command->call_end_ns, now_ns},
                             times);
        times_writer_fill(command->slot, times);
        batch->ended[batch->ended_count++] = command->event;
        free_list_give(&spare_commands, command);
    }
    return before;
}

/* Drops queue_lock. */
static void release_ended(const cl_icd_dispatch *next, const struct batch *batch)
{
    if (batch->ended_count == 0)
        return;
    pthread_mutex_unlock(&queue_lock);
    for (size_t i = 0; i < batch->ended_count; i++)
        next->clReleaseEvent(batch->ended[i]);
    pthread_mutex_lock(&queue_lock);
}

/* One pass over the list. Drops queue_lock around the calls to the driver. */
static void collect_once(struct queue *queue)
{
    /* The program may never call us again about a queue that it has released, or may only wait for a destructor
     * callback that our events hold back. Only there do we rely on callbacks, which drivers run late or not at all. */
    bool watch = (queue->references == 0 || callback_awaits_destructor()) && queue->next->clSetEventCallback;
    /* Looking past a running command pays only out of order, and each time the list has doubled. */
    bool scan = watch ? !(queue->last && queue->last->is_watched)
                      : queue->is_out_of_order &&
                            (queue->pending <= SHORT_LIST || queue->pending >= 2 * queue->pending_after_scan);
    size_t left = queue->pending;
    struct pass pass = {.has_ended = have_all_ended(queue), .watches = watch, .scans = scan};
    for (struct command *before = NULL; left > 0;) {
        struct batch batch;
        batch.count = word_min(left, BATCH);
        batch.ended_count = 0;
        struct command *first = before ? before->next : queue->first;
        pthread_mutex_unlock(&queue_lock);
        left = ask_batch(queue->next, first, pass, &batch) ? left - batch.count : 0;
        pthread_mutex_lock(&queue_lock);
        before = remove_ended(queue, before, &batch);
        release_ended(queue->next, &batch);
    }
    if (scan || queue->pending < queue->pending_after_scan)
        queue->pending_after_scan = queue->pending;
    queue->pending_after_poll = queue->pending;
}

/* Needs queue_lock. If another thread is at it, or this one further up its stack, that one goes again. */
static void collect_queue(struct queue *queue)
{
    queue->collect_again = true;
    if (queue->is_collecting)
        return;
    queue->is_collecting = true;
    while (queue->collect_again) {
        queue->collect_again = false;
        collect_once(queue);
    }
    queue->is_collecting = false;
    if (queue->pending == 0 && queue->active_place)
        deactivate(queue);
}

void commands_collect(void)
{
    events_collect();
    if (active_count == 0)
        return;
    if (this_thread.callback_depth > 0) {
        collector_wake();
        return;
    }
    pthread_mutex_lock(&queue_lock);
    /* Downward, because a queue that leaves is replaced by the last one. */
    for (size_t i = active_count; i > 0; i = word_min(i - 1, active_count))
        collect_queue(active[i - 1]);
    pthread_mutex_unlock(&queue_lock);
}

/* Needs queue_lock. */
static bool append_command(struct call *call, struct queue *queue)
{
    /* The call has lost its level if its own data stopped the recording. */
    struct trace_writer *writer = call->level ? call->level->stream.writer : NULL;
    struct command *command = queue && queue->is_timed && writer && activate(queue)
                                  ? free_list_take(&spare_commands, sizeof(struct command))
                                  : NULL;
    if (!command)
        return false;
    *command = (struct command){.event = call->event, .call_start_ns = call->start_ns, .call_end_ns = call->end_ns};
    call->times = times_writer_reserve(&times_writer, writer, &command->slot);
    if (!call->times) {
        free_list_give(&spare_commands, command);
        return false;
    }
    *(queue->last ? &queue->last->next : &queue->first) = command;
    queue->last = command;
    if (++queue->pending >= queue->pending_after_poll + POLL_EVERY && call->thread->callback_depth == 0)
        collect_queue(queue);
    return true;
}

void commands_add(struct call *call, struct queue *queue)
{
    const cl_icd_dispatch *next = call_next(call);
    if (call->args[call->function->event] && next->clRetainEvent(call->event) != CL_SUCCESS)
        return;
    cl_command_queue handle = queue ? NULL : commands_queue_of(call, call->event);
    pthread_mutex_lock(&queue_lock);
    bool is_kept = append_command(call, queue ? queue : queues_find(handle));
    pthread_mutex_unlock(&queue_lock);
    if (!is_kept)
        next->clReleaseEvent(call->event);
}

bool commands_hold(cl_command_queue handle, cl_event event)
{
    pthread_mutex_lock(&queue_lock);
    const struct queue *queue = queues_find(handle);
    const struct command *command = !queue                                       ? NULL
                                    : queue->last && queue->last->event == event ? queue->last
                                                                                 : queue->first;
    while (command && command->event != event)
        command = command->next;
    pthread_mutex_unlock(&queue_lock);
    return command != NULL;
}

void commands_forget(void)
{
    while (active_count > 0) {
        struct queue *queue = active[0];
        queue->first = queue->last = NULL;
        queue->pending = queue->pending_after_scan = queue->pending_after_poll = 0;
        queue->is_collecting = false;
        deactivate(queue);
    }
    times_writer = (struct times_writer){0};
    collector_forget();
}
