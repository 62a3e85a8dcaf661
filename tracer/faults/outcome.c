#include "tracer/faults/outcome.h"

#include "tracer/faults/tracked.h"
#include "tracer/thread.h"
#include "tracer/thunks.h"

bool outcome_read_list(struct call *call, int param, uint64_t index, uint64_t *handle)
{
    int count = param < 0 ? -1 : call->function->fields[param].count;
    return count >= 0 && index < call->args[count] &&
           guest_read(&call->guest, call->args[param] + index * sizeof *handle, handle, sizeof *handle);
}

/* What we knew of the objects that had these addresses before is void. */
static void forget_reused(struct call *call)
{
    const struct api_function *function = call->function;
    for (int i = 0; i < function->field_count; i++) {
        const struct api_field *field = &function->fields[i];
        if (!field->creates)
            continue;
        faults_lock();
        if (field->passing == API_RETURNED && call->result)
            tracked_remove(call->result);
        if (field->passing == API_OUT_EVENT && call_has_event(call))
            tracked_remove((uintptr_t)call->event);
        bool is_list = field->written >= 0 && call->args[i] && call->status == CL_SUCCESS;
        uint64_t made = is_list ? word_load(word_pointer(call->sent[field->written]), sizeof(cl_uint)) : 0;
        for (uint64_t n = 0, handle = 0; n < made && outcome_read_list(call, i, n, &handle); n++)
            tracked_remove(handle);
        faults_unlock();
    }
}

void outcome_pass(struct call *call)
{
    call_hook hook = thunks[call->function->id].hook;
    (hook ? hook : call_forward)(call);
    if (call->level && !call_has_failed(call, call->function))
        call->level->reason_size = 0;
    forget_reused(call);
}

void outcome_refuse(struct call *call, const struct fault *cause, cl_int error)
{
    const struct api_function *function = call->function;
    call_answer(call, function->has_status ? error : CL_SUCCESS);
    call->errcode = error;
    if (function->returned >= 0)
        call->result = 0;
    /* Programs read the number of platforms or devices without looking at the status, as loaders set it. */
    for (int i = 0; (error == CL_PLATFORM_NOT_FOUND_KHR || error == CL_DEVICE_NOT_FOUND) && i < function->param_count;
         i++) {
        const struct api_field *field = &function->fields[i];
        if (field->passing == API_OUT && field->type->holds_handles && field->written >= 0 &&
            call->args[field->written])
            *(cl_uint *)call_pointer(call, field->written) = 0;
    }
    outcome_mark(call, INJECTION_ANSWER, cause, call->status);
}

void outcome_mark(struct call *call, enum injection_kind kind, const struct fault *cause, cl_int status)
{
    struct level *level = call->level;
    if (level)
        level->reason_size = injection_write(&(struct injection){kind, status, trace_value_of_text(cause->rule.text)},
                                             level->reason, sizeof level->reason);
}
