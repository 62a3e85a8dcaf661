#include "mock/command.h"

#include "mock/deferral.h"
#include "mock/recorded/recorded.h"
#include "mock/spares.h"
#include "mock/wait.h"
#include "mock/watchdog.h"

#include <stdlib.h>

/* Real drivers, too, do not hold back any number of commands. */
enum { MOST_DEFERRED = 1 << 18 };

/* The commands that one thread has made ready, and will run. */
struct ready {
    struct event *first, *last;
};

static void add_ready(struct ready *ready, struct event *event)
{
    if (UNLIKELY(event->deferral) && mock_settings.strict) {
        deferral_offer(event);
        return;
    }
    *(ready->first ? &ready->last->next_ready : &ready->first) = event;
    ready->last = event;
}

static void end(struct event *event, cl_int status, struct ready *ready)
{
    event_set_status(event, status);
    for (const struct dependent *each = event->dependents; each < event->dependents + event->dependent_count; each++) {
        each->event->is_doomed |= status != CL_COMPLETE && each->shares_failure;
        if (--each->event->awaited == 0)
            add_ready(ready, each->event);
    }
    event->dependent_count = 0;
    wait_wake();
}

static void finish_work(struct work *work)
{
    if (work->finish)
        work->finish(work);
    object_drop(work->uses[0]);
    object_drop(work->uses[1]);
}

static cl_int run(struct event *event, struct work *work, struct ready *ready)
{
    event_take_times(event, work->duration_ns);
    cl_int status = event->is_doomed ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_COMPLETE;
    if (status == CL_COMPLETE && work->run) {
        event_set_status(event, CL_RUNNING);
        if (UNLIKELY(recorded_is_on))
            recorded_command = (struct ticket){object_handle(event->queue), event->number};
        status = work->run(work);
    }
    struct queue *queue = event->queue;
    queue->end_ns = event->end_ns;
    if (UNLIKELY(event->deferral)) {
        queue->has_untold_failure |= status != CL_COMPLETE && !event->is_doomed;
        deferral_end(event);
    }
    *(event->earlier ? &event->earlier->later : &queue->first) = event->later;
    *(event->later ? &event->later->earlier : &queue->last) = event->earlier;
    if (queue->barrier == event)
        queue->barrier = NULL;
    end(event, status, ready);
    finish_work(work);
    return status;
}

static void run_ready(struct ready *ready)
{
    for (struct event *event = NULL; (event = ready->first);) {
        ready->first = event->next_ready;
        run(event, event->work, ready);
        spares_give(event->work, event->work->size);
        object_drop(event);
    }
}

bool command_run_drawn(void)
{
    struct event *event = deferral_draw();
    if (!event)
        return false;
    deferrals.running++;
    run_ready(&(struct ready){event, event});
    deferrals.running--;
    return true;
}

bool command_run_deferred(void)
{
    bool has_run = false;
    deferrals_flush_and_want();
    while (command_run_drawn())
        has_run = true;
    return has_run;
}

void command_abandon(struct object *object)
{
    struct event *event = (struct event *)object;
    if (object->type != API_TYPE_EVENT || !event->work || event_has_ended(event))
        return;
    if (event->deferral)
        deferral_end(event);
    finish_work(event->work);
    free(event->work);
}

void command_end_user_event(struct event *event, cl_int status)
{
    struct ready ready = {0};
    end(event, status, &ready);
    run_ready(&ready);
}

/* With `link` false, only makes room and counts, so that linking cannot fail half-way. */
static bool await(struct event *event, struct event *earlier, bool shares_failure, bool link)
{
    if (!earlier || event_has_ended(earlier)) {
        event->is_doomed |= earlier && shares_failure && earlier->status != CL_COMPLETE;
        return true;
    }
    if (link) {
        size_t count = earlier->dependent_count;
        if (count && earlier->dependents[count - 1].event == event) /* named twice; the wait list comes first */
            return true;
        earlier->dependents[earlier->dependent_count++] = (struct dependent){event, shares_failure};
        event->awaited++;
        if (event->deferral)
            deferral_add_cause(event, earlier);
        return true;
    }
    event->awaited++;
    if (earlier->dependent_count < earlier->dependent_capacity)
        return true;
    size_t capacity = 2 * earlier->dependent_capacity + 1;
    struct dependent *larger = spares_take(capacity * sizeof *larger);
    if (!larger)
        return false;
    if (earlier->dependents) {
        memcpy(larger, earlier->dependents, earlier->dependent_count * sizeof *larger);
        spares_give(earlier->dependents, earlier->dependent_capacity * sizeof *larger);
    }
    earlier->dependents = larger;
    earlier->dependent_capacity = capacity;
    return true;
}

static bool await_all(struct event *event, struct order order, bool link)
{
    const struct queue *queue = event->queue;
    bool ok = true;
    for (size_t i = 0; i < order.count; i++)
        ok &= await(event, object_find(order.list[i], API_TYPE_EVENT), true, link);
    if (!(queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
        return ok && await(event, queue->last, false, link);
    /* An earlier one of these stands for all that came before it. */
    if (order.count == 0 && (event->type == CL_COMMAND_MARKER || event->type == CL_COMMAND_BARRIER)) {
        event->awaits_all = true;
        for (struct event *each = queue->last; each; each = each->awaits_all ? NULL : each->earlier)
            ok &= await(event, each, false, link);
    }
    return ok && await(event, queue->barrier, false, link);
}

cl_int command_check_events(const struct object *peer, cl_uint count, const cl_event *list, cl_int invalid)
{
    for (size_t i = 0; i < count; i++) {
        cl_int status = CL_SUCCESS;
        const struct event *event = object_cast(list[i], API_TYPE_EVENT, "an event in the list", &status);
        if (!event)
            return invalid;
        TRY(object_check_context(peer ? peer : object_find(list[0], API_TYPE_EVENT), event));
    }
    return CL_SUCCESS;
}

static cl_int check_order(const struct queue *queue, struct order order)
{
    if ((order.count == 0) != (order.list == NULL))
        return reject(CL_INVALID_EVENT_WAIT_LIST, "the wait list is %sNULL, but its count is %u",
                      order.list ? "not " : "", order.count);
    return order.count == 0 ? CL_SUCCESS
                            : command_check_events(&queue->object, order.count, order.list, CL_INVALID_EVENT_WAIT_LIST);
}

static enum sight sight_of(cl_command_type type, const struct work *work)
{
    switch (type) {
    case CL_COMMAND_READ_BUFFER:
    case CL_COMMAND_READ_BUFFER_RECT:
    case CL_COMMAND_READ_IMAGE:
    case CL_COMMAND_MAP_BUFFER:
    case CL_COMMAND_MAP_IMAGE:
    case CL_COMMAND_NATIVE_KERNEL:
    case CL_COMMAND_SVM_FREE:
    case CL_COMMAND_SVM_MAP:
    case CL_COMMAND_SVM_MEMCPY:
    case CL_COMMAND_SVM_MEMFILL:
        return SIGHT_MEMORY;
    default:
        return work->is_visible ? SIGHT_MEMORY : SIGHT_NONE;
    }
}

static bool keep_for_later(struct event *event, const struct work *work)
{
    if (!(event->work = spares_take(work->size)))
        return false;
    if (!mock_settings.strict || deferral_begin(event, event->awaited, sight_of(event->type, work)))
        return true;
    free(event->work);
    event->work = NULL;
    return false;
}

/* Sets event->work only if the command must wait. */
static cl_int schedule(struct event *event, struct order order, const struct work *work)
{
    struct queue *queue = event->queue;
    if (order.count > 0 || queue->last || UNLIKELY(mock_settings.strict)) {
        if (!await_all(event, order, false) ||
            ((event->awaited || mock_settings.strict) && !keep_for_later(event, work)))
            return reject_memory();
        event->awaited = 0;
        await_all(event, order, true);
    }
    if (event->work) {
        memcpy(event->work, work, work->size);
        object_hold(event);
    }
    event->is_profiled = queue->flags & CL_QUEUE_PROFILING_ENABLE;
    event->queued_ns = event_clock_advance(EVENT_STEP_NS);
    event->number = ++queue->command_count;
    event->earlier = queue->last;
    *(queue->last ? &queue->last->later : &queue->first) = event;
    queue->last = event;
    if (event->type == CL_COMMAND_BARRIER)
        queue->barrier = event;
    return CL_SUCCESS;
}

cl_int command_enqueue(struct queue *queue, cl_command_type type, struct order order, bool blocks, struct work *work)
{
    object_hold(work->uses[0]);
    object_hold(work->uses[1]);
    struct event *event = NULL;
    cl_int status = check_order(queue, order);
    if (status == CL_SUCCESS)
        status = (event = event_new(&queue->object, type)) ? schedule(event, order, work) : reject_memory();
    if (status != CL_SUCCESS) {
        finish_work(work);
    } else if (!event->work) {
        struct ready ready = {0};
        status = run(event, work, &ready);
        status = event->is_doomed ? CL_SUCCESS : status;
        run_ready(&ready);
    } else if (event->deferral) {
        if (event->deferral->sight != SIGHT_NONE && !blocks)
            watchdog_start();
        if (deferrals.count % MOST_DEFERRED == 0)
            command_run_deferred();
    }
    if (status == CL_SUCCESS && blocks)
        status = wait_for_command(event);
    if (status == CL_SUCCESS && order.event_ret)
        *order.event_ret = object_handle(event);
    else if (event)
        object_release(event);
    return status;
}

cl_int mock_clEnqueueMarkerWithWaitList(struct queue *queue, struct order order)
{
    return command_enqueue(queue, CL_COMMAND_MARKER, order, false, NO_WORK);
}

cl_int mock_clEnqueueBarrierWithWaitList(struct queue *queue, struct order order)
{
    return command_enqueue(queue, CL_COMMAND_BARRIER, order, false, NO_WORK);
}

cl_int mock_clEnqueueMarker(struct queue *queue, cl_event *event_ret)
{
    return event_ret ? mock_clEnqueueMarkerWithWaitList(queue, (struct order){.event_ret = event_ret})
                     : reject(CL_INVALID_VALUE, "event is NULL");
}

cl_int mock_clEnqueueBarrier(struct queue *queue)
{
    return mock_clEnqueueBarrierWithWaitList(queue, (struct order){0});
}

cl_int mock_clEnqueueWaitForEvents(struct queue *queue, cl_uint count, const cl_event *list)
{
    if (count == 0 || !list)
        return reject(CL_INVALID_VALUE, "no event is given");
    TRY(command_check_events(&queue->object, count, list, CL_INVALID_EVENT));
    return mock_clEnqueueBarrierWithWaitList(queue, (struct order){count, list, NULL});
}
