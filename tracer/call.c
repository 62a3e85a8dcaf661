#include "tracer/call_inline.h"

uint64_t call_run(enum api_function_id id, const struct binding *binding, const uint64_t *args)
{
    return call_run_inline(&api_functions[id], api_invokers[id], thunks[id].hook, binding, args);
}

uint64_t call_run_with_extras(enum api_function_id id, const struct binding *binding, const uint64_t *args,
                            enum recording_mode mode)
{
    /* A signal handler that calls exit() has brought us here, and the lock will not be free again. */
    if (this_thread.is_capturing)
        return api_invokers[id](binding->target, args);
    struct capture capture = {0};
    struct heard_call heard;
    return call_run_in_mode(&api_functions[id], api_invokers[id], thunks[id].hook, binding, args,
                            mode & ~RECORDING_EXTRAS, mode & RECORDING_WITH_DATA ? &capture : NULL,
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
