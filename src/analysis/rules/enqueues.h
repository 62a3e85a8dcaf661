/* What calls mean for the order of commands: enqueues, waits, polls, callbacks and user events. */
#pragma once

#include "analysis/rules/state.h"

struct tracked;

/* Whether a call waits for commands. */
static inline bool enqueues_blocks(const struct api_function *function, bool is_blocking)
{
    return function->id == API_clFinish || function->id == API_clWaitForEvents || is_blocking;
}

static inline bool enqueues_call_blocks(const struct trace_call *call)
{
    return enqueues_blocks(call->function, trace_call_number(call, call->function->blocking) != 0);
}

/* These are for the call at hand. */
void enqueues_begin(struct rules *rules);
void enqueues_end(struct rules *rules);
void enqueues_describe_queue(struct rules *rules, struct tracked *made);
