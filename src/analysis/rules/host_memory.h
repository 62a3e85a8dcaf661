/* The rules on host memory that a non-blocking transfer owns. */
#pragma once

#include "analysis/rules/order.h"

/* A task touches host memory; or, if that is NULL, the call at hand does before it returns. */
void host_memory_judge(struct rules *rules, const struct task *task, const struct touch *touch);

/* A write owns its source from its call on, even while it is parked. The signature keeps what that held. */
void host_memory_park(struct rules *rules, const struct task *task, struct touch *touch);

/* Compares the sources of the chain's writes that have ended with what they held at first. */
void host_memory_judge_watches(struct rules *rules, struct chain *chain);

/* A trace tells of changes by notes. */
void host_memory_take_note(struct rules *rules, const struct trace_call *note);

/* The range may change without the program's being at fault. */
void host_memory_excuse(struct rules *rules, const struct interval *range);

void host_memory_finish(struct rules *rules);
