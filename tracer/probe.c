#include "tracer/probe.h"

#include "tracer/faults/late.h"
#include "tracer/thread.h"

static bool ask(const struct call *call, struct question question, struct info_query query)
{
    const struct api_function *function = &api_functions[question.function];
    void *target = call->binding->next->slots[function->slot];
    uint64_t args[] = {question.handle, question.detail, 0, 0, 0, 0};
    uint64_t *last = &args[function->param_count - 4];
    last[0] = question.key;
    last[1] = query.capacity;
    last[2] = (uintptr_t)query.value;
    last[3] = (uintptr_t)query.size_ret;
    call->thread->is_probing = true;
    bool answered = target && (cl_int)api_invokers[question.function](target, args) == CL_SUCCESS;
    call->thread->is_probing = false;
    return answered;
}

bool probe_ask(const struct call *call, struct question question, struct blob *answer)
{
    size_t size = 0;
    answer->size = 0;
    if (!ask(call, question, (struct info_query){0, NULL, &size}) || size == 0 || size > API_COUNT_LIMIT ||
        !blob_reserve(answer, size))
        return false;
    memset(answer->bytes, 0, size + 1);
    if (ask(call, question, (struct info_query){size, answer->bytes, NULL}))
        answer->size = size;
    return answer->size > 0;
}

uint64_t probe_number(const struct call *call, struct question question)
{
    struct blob answer = {0};
    uint64_t number = probe_ask(call, question, &answer) ? word_load(answer.bytes, answer.size) : 0;
    blob_free(&answer);
    return number;
}

cl_version probe_device_version(const struct call *call, uint64_t device)
{
    struct blob answer = {0};
    bool has_answer =
        device && probe_ask(call, (struct question){API_clGetDeviceInfo, device, 0, CL_DEVICE_VERSION}, &answer);
    cl_version version = has_answer ? api_parse_version((const char *)answer.bytes) : 0;
    blob_free(&answer);
    return version;
}

bool probe_add_fact(struct call *call, struct question question)
{
    struct blob answer = {0};
    bool answered = probe_ask(call, question, &answer);
    if (answered)
        trace_fact_add(&call->facts, (struct trace_fact){question.handle, question.key, question.detail,
                                                         trace_value_of_blob(&answer)});
    blob_free(&answer);
    return answered;
}

cl_int probe_event_status(const cl_icd_dispatch *next, cl_event event)
{
    bool was_probing = this_thread.is_probing;
    this_thread.is_probing = true;
    cl_int status[API_PEEK_BYTES / sizeof(cl_int)] = {CL_COMPLETE};
    cl_int failure = next->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, status, NULL);
    this_thread.is_probing = was_probing;
    return failure ? failure : late_status(event, status[0]);
}
