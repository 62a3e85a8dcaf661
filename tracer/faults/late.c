#include "tracer/faults/late.h"

#include "tracer/faults/outcome.h"
#include "tracer/faults/tracked.h"
#include "tracer/probe.h"
#include "tracer/thread.h"

#include <ctype.h>

/* clEnqueueReadBuffer makes CL_COMMAND_READ_BUFFER, and so on. */
static cl_command_type find_command_type(const struct api_function *function)
{
    const struct api_type *types = &api_types[API_TYPE_COMMAND_TYPE];
    for (const struct api_member *type = types->members; type < types->members + types->member_count; type++) {
        const char *constant = type->name + strlen("CL_COMMAND");
        const char *name = function->name + strlen("clEnqueue");
        for (; *constant && (*constant == '_' || *constant == toupper((unsigned char)*name)); constant++)
            name += *constant != '_';
        if (!*constant && !*name)
            return (cl_command_type)type->value;
    }
    return 0;
}

static uint64_t ask_queue(const struct call *call, cl_command_queue queue, cl_uint key)
{
    return probe_number(call, (struct question){API_clGetCommandQueueInfo, (uintptr_t)queue, 0, key});
}

static cl_int enqueue_marker(const struct call *call, cl_uint count, const cl_event *list, cl_event *event)
{
    const cl_icd_dispatch *next = call_next(call);
    cl_command_queue queue = call_pointer(call, call->function->queue);
    if (probe_device_version(call, ask_queue(call, queue, CL_QUEUE_DEVICE)) < OPENCL(1, 2)) {
        cl_int status = count ? next->clEnqueueWaitForEvents(queue, count, list) : CL_SUCCESS;
        return status == CL_SUCCESS && event ? next->clEnqueueMarker(queue, event) : status;
    }
    if (count || list || !(ask_queue(call, queue, CL_QUEUE_PROPERTIES) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
        return next->clEnqueueMarkerWithWaitList(queue, count, list, event);
    /* Without a list, a marker would wait for all earlier commands, which the program's command does not. */
    cl_int status = CL_SUCCESS;
    cl_event done = next->clCreateUserEvent(word_pointer(ask_queue(call, queue, CL_QUEUE_CONTEXT)), &status);
    if (done) {
        next->clSetUserEventStatus(done, CL_COMPLETE);
        status = next->clEnqueueMarkerWithWaitList(queue, 1, &done, event);
        next->clReleaseEvent(done);
    }
    return status;
}

static void drop_command(struct call *call)
{
    const struct api_function *function = call->function;
    int list = api_find_param(function, API_TYPE_EVENT_ARRAY);
    call_answer(call, enqueue_marker(call, (cl_uint)call->args[function->fields[list].count], call_pointer(call, list),
                                     word_pointer(call->sent[function->event])));
}

void late_fail(struct call *call, struct fault *cause, cl_int error)
{
    const struct api_function *function = call->function;
    if (function->blocking >= 0 && call->args[function->blocking]) {
        outcome_refuse(call, cause, error);
        return;
    }
    bool is_dropped = injection_drops_command(function);
    (is_dropped ? drop_command : outcome_pass)(call);
    if (call_has_event(call)) {
        faults_lock();
        tracked_add((struct tracked){(uintptr_t)call->event, TRACKED_EVENT, cause, error,
                                     .command_type = is_dropped ? find_command_type(function) : 0});
        faults_unlock();
    }
    if (call->status == CL_SUCCESS)
        outcome_mark(call, INJECTION_LATE, cause, error);
}

cl_int late_status(cl_event event, cl_int status)
{
    return status == CL_COMPLETE ? tracked_copy(TRACKED_EVENT, (uintptr_t)event).error : status;
}

static struct fault *find_failed_in_list(struct call *call)
{
    int list = api_find_param(call->function, API_TYPE_EVENT_ARRAY);
    struct fault *cause = NULL;
    for (uint64_t i = 0, event = 0; !cause && outcome_read_list(call, list, i, &event); i++)
        cause = tracked_copy(TRACKED_EVENT, event).fault;
    return cause;
}

static void change_answer(struct call *call, const struct tracked *event)
{
    enum { NAME = 1 };
    outcome_pass(call);
    void *value = call_query(call).value;
    if (call->status != CL_SUCCESS || !value)
        return;
    if (call->args[NAME] == CL_EVENT_COMMAND_TYPE && event->command_type)
        memcpy(value, &event->command_type, sizeof event->command_type);
    if (call->args[NAME] == CL_EVENT_COMMAND_EXECUTION_STATUS && word_load(value, sizeof(cl_int)) == CL_COMPLETE) {
        memcpy(value, &event->error, sizeof event->error);
        outcome_mark(call, INJECTION_CHANGE, event->fault, CL_SUCCESS);
    }
}

static bool intercept_subject(struct call *call)
{
    enum { EVENT, STATUS };
    enum api_function_id id = call->function->id;
    if (id != API_clGetEventInfo && id != API_clGetEventProfilingInfo && id != API_event_callback)
        return false;
    struct tracked event = tracked_copy(TRACKED_EVENT, call->args[EVENT]);
    if (!event.fault)
        return false;
    if (id == API_clGetEventInfo) {
        change_answer(call, &event);
    } else if (id == API_clGetEventProfilingInfo) {
        outcome_refuse(call, event.fault, CL_PROFILING_INFO_NOT_AVAILABLE);
    } else {
        outcome_pass(call);
        if ((cl_int)call->args[STATUS] == event.error) /* callback_run() has put it there */
            outcome_mark(call, INJECTION_CHANGE, event.fault, CL_SUCCESS);
    }
    return true;
}

bool late_intercept(struct call *call)
{
    const struct api_function *function = call->function;
    if (!tracked_any(TRACKED_EVENT))
        return false;
    struct fault *cause = function->event >= 0 || function->waits ? find_failed_in_list(call) : NULL;
    if (!cause)
        return intercept_subject(call);
    if (function->event >= 0) {
        late_fail(call, cause, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        return true;
    }
    outcome_pass(call);
    if (call->status == CL_SUCCESS) {
        call_answer(call, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        outcome_mark(call, INJECTION_CHANGE, cause, call->status);
    }
    return true;
}
