/* What calls mean for the order of commands: enqueues, waits, polls, callbacks and user events. */
#pragma once

#include "analysis/rules/state.h"

struct tracked;

/* Whether the call waits for commands. */
static inline bool enqueues_call_blocks(const struct trace_call *call)
{
    return call->function->id == API_clFinish || call->function->id == API_clWaitForEvents ||
           trace_call_number(call, call->function->blocking);
}

/* These are for the call at hand. */
void enqueues_begin(struct rules *rules);
void enqueues_end(struct rules *rules);
void enqueues_describe_queue(struct rules *rules, struct tracked *made);
