#include "mock/event.h"

#include "mock/deferral.h"
#include "mock/recorded/recorded.h"
#include "mock/spares.h"
#include "mock/wait.h"
#include "mock/watchdog.h"

#include <stdlib.h>

enum { FIRST_NS = 1000000000 };

static uint64_t now_ns = FIRST_NS;
/* Deferred commands run ahead of the host's clock, which catches up in a wait. So times depend on the order of the
 * commands, and not on the moment at which they ran. */
static uint64_t deferred_ns;

uint64_t event_clock_advance(uint64_t ns)
{
    return now_ns += ns;
}

void event_clock_reach(uint64_t ns)
{
    now_ns = word_max(now_ns, ns);
}

void event_clock_reset(void)
{
    now_ns = FIRST_NS;
    deferred_ns = 0;
}

void event_take_times(struct event *event, uint64_t duration_ns)
{
    uint64_t *clock_ns = event->deferral ? &deferred_ns : &now_ns;
    event->start_ns = word_max(*clock_ns, event->queued_ns) + EVENT_STEP_NS;
    event->end_ns = *clock_ns = event->start_ns + EVENT_STEP_NS + duration_ns;
}

static void destroy(void *data)
{
    struct event *event = data;
    if (event->callbacks)
        notices_free(event->callbacks);
    if (event->dependents)
        spares_give(event->dependents, event->dependent_capacity * sizeof *event->dependents);
    object_drop(event->queue);
}

struct event *event_new(struct object *parent, cl_command_type type)
{
    struct event *event = object_new(sizeof *event, API_TYPE_EVENT, parent, destroy);
    if (!event)
        return NULL;
    event->type = type;
    event->queue = type == CL_COMMAND_USER ? NULL : object_hold(parent);
    event->status = event->queue ? CL_QUEUED : CL_SUBMITTED;
    return event;
}

void event_set_status(struct event *event, cl_int status)
{
    event->status = status;
    /* The list has the latest first, and callbacks are to come in the order of their states and registration. */
    for (cl_int state = CL_SUBMITTED; event->callbacks && state >= CL_COMPLETE && state >= status; state--) {
        struct notice *due = NULL;
        for (struct notice **link = &event->callbacks, *notice = NULL; (notice = *link);) {
            if (notice->status != state) {
                link = &notice->next;
                continue;
            }
            *link = notice->next;
            notice->next = due;
            due = notice;
        }
        for (struct notice *notice = NULL; (notice = due);) {
            due = notice->next;
            notice->status = status < 0 ? status : state;
            notice_post(notice, event);
        }
    }
}

cl_int mock_clCreateUserEvent(struct context *context, cl_event *result)
{
    *result = object_handle(event_new(&context->object, CL_COMMAND_USER));
    return *result ? CL_SUCCESS : reject_memory();
}

cl_int mock_clSetUserEventStatus(struct event *event, cl_int status)
{
    if (event->queue)
        return reject(CL_INVALID_EVENT, "it is a command's event, not a user event");
    if (status > CL_COMPLETE)
        return reject(CL_INVALID_VALUE, "%d is neither CL_COMPLETE nor an error", status);
    if (event_has_ended(event))
        return reject(CL_INVALID_OPERATION, "the event's status has been set before");
    command_end_user_event(event, status);
    return CL_SUCCESS;
}

cl_int mock_clSetEventCallback(struct event *event, cl_int state, event_callback_fn notify, void *user_data)
{
    if (!notify)
        return reject(CL_INVALID_VALUE, "pfn_notify is NULL");
    if (state < CL_COMPLETE || state > (object_has_version(event, OPENCL(1, 2)) ? CL_SUBMITTED : CL_COMPLETE))
        return reject(CL_INVALID_VALUE, "there is no callback for the state %d", state);
    struct notice *notice = notice_new(notify, object_handle(event), user_data);
    if (!notice)
        return reject_memory();
    notice->kind = NOTICE_OF_EVENT;
    notice->status = state;
    notice->next = event->callbacks;
    event->callbacks = notice;
    if (event->status <= state)
        event_set_status(event, event->status);
    if (event->deferral) {
        deferral_add_callback(event);
        watchdog_start();
    }
    return CL_SUCCESS;
}

cl_int mock_clRetainEvent(struct event *event)
{
    return object_retain(event);
}

cl_int mock_clReleaseEvent(struct event *event)
{
    return object_release(event);
}

static cl_int answer(const struct event *event, cl_event_info name, struct info_query query)
{
    switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
        return REPLY(query, void *, object_handle(event->queue));
    case CL_EVENT_CONTEXT:
        return object_has_version(event, OPENCL(1, 1)) ? REPLY(query, void *, object_handle(event->object.context))
                                                       : UNKNOWN_QUERY;
    case CL_EVENT_COMMAND_TYPE:
        return REPLY(query, cl_command_type, event->type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        return REPLY(query, cl_int, event->status);
    case CL_EVENT_REFERENCE_COUNT:
        return REPLY(query, cl_uint, event->object.references);
    default:
        return UNKNOWN_QUERY;
    }
}

cl_int mock_clGetEventInfo(struct event *event, cl_event_info name, struct info_query query)
{
    object_hold(event);
    if (UNLIKELY(deferrals.count) && name == CL_EVENT_COMMAND_EXECUTION_STATUS && query.capacity != API_PEEK_BYTES)
        wait_poll(event);
    cl_int status = mock_finish_query(answer(event, name, query), name, query);
    if (status == CL_SUCCESS && name == CL_EVENT_COMMAND_EXECUTION_STATUS && query.capacity != API_PEEK_BYTES &&
        event->status == CL_COMPLETE)
        status = recorded_check_event(event);
    object_drop(event);
    return status;
}

static cl_int answer_time(const struct event *event, cl_profiling_info name, struct info_query query)
{
    switch (name) {
    case CL_PROFILING_COMMAND_QUEUED:
        return REPLY(query, cl_ulong, event->queued_ns);
    case CL_PROFILING_COMMAND_SUBMIT:
        return REPLY(query, cl_ulong, event->start_ns - EVENT_STEP_NS / 2);
    case CL_PROFILING_COMMAND_START:
        return REPLY(query, cl_ulong, event->start_ns);
    case CL_PROFILING_COMMAND_COMPLETE:
        return object_has_version(event, OPENCL(2, 0)) ? REPLY(query, cl_ulong, event->end_ns) : UNKNOWN_QUERY;
    case CL_PROFILING_COMMAND_END:
        return REPLY(query, cl_ulong, event->end_ns);
    default:
        return UNKNOWN_QUERY;
    }
}

cl_int mock_clGetEventProfilingInfo(struct event *event, cl_profiling_info name, struct info_query query)
{
    if (!event->is_profiled)
        return reject(CL_PROFILING_INFO_NOT_AVAILABLE, event->queue
                                                           ? "the queue was made without CL_QUEUE_PROFILING_ENABLE"
                                                           : "a user event has no times");
    object_hold(event);
    if (event->deferral)
        wait_poll(event);
    cl_int status = event->status == CL_COMPLETE
                        ? mock_finish_query(answer_time(event, name, query), name, query)
                        : reject(CL_PROFILING_INFO_NOT_AVAILABLE, "the command has not completed");
    object_drop(event);
    return status;
}
