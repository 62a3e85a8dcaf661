#include "tracer/call_inline.h"

uint64_t call_run(enum api_function_id id, const struct binding *binding, const uint64_t *args)
{
    return call_run_inline(&api_functions[id], api_invokers[id], thunks[id].hook, NULL, binding, args);
}

uint64_t call_run_with_extras(enum api_function_id id, const struct binding *binding, const uint64_t *args,
                              enum recording_mode mode)
{
    /* A signal handler that calls exit() has brought us here, and the lock will not be free again. */
    if (this_thread.is_capturing)
        return api_invokers[id](binding->target, args);
    struct capture capture = {0};
    struct hearing heard;
    call_hook hook = mode & RECORDING_WITH_FAULTS ? inject_hook : thunks[id].hook;
    return call_run_in_mode(&api_functions[id], api_invokers[id], hook, binding, args, mode & ~RECORDING_EXTRAS,
                            mode & RECORDING_WITH_DATA ? &capture : NULL,
                            mode & RECORDING_WITH_LISTENER ? &heard : NULL);
}

void call_forward(struct call *call)
{
    call_forward_inline(call, call->function, call->invoke);
}

void call_answer(struct call *call, cl_int status)
{
    call->status = status;
    call->result = (uint64_t)status;
    if (call->level)
        call->level->reason_size = 0;
    call_mark_end(call);
}

/* With a callback, an enqueued free frees nothing itself. */
bool call_freed_address(struct call *call, uint64_t index, uint64_t *address)
{
    const struct api_function *function = call->function;
    const struct api_field *field = &function->fields[function->freed];
    int callback = api_find_param(function, API_TYPE_SVM_FREE_CALLBACK);
    *address = call->args[function->freed];
    if (field->passing == API_IN_WORD)
        return index == 0;
    return !(callback >= 0 && call->args[callback]) && index < call->args[field->count] &&
           guest_read(&call->guest, *address + index * sizeof *address, address, sizeof *address);
}
