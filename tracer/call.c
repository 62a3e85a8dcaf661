#include "tracer/call_inline.h"

uint64_t call_run(enum api_function_id id, const struct binding *binding, const uint64_t *args)
{
    return call_run_inline(&api_functions[id], api_invokers[id], thunks[id].hook, binding, args);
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
