/* Memory that runs out: budgets, and allocations that fail when they are used. */
#pragma once

#include "tracer/faults/verdict.h"

/* Carries out a call that allocates. `doom` is a rule with at=use that has hit it; either rule may be NULL. */
void scarcity_allocate(struct call *call, struct fault *budget, struct fault *doom);

/* Fails a command whose memory cannot be had. Returns false for any other call. */
bool scarcity_refuse_use(struct call *call);

/* Before a call goes to the driver, which may then give a freed address to another thread. */
void scarcity_count_references(struct call *call);

/* After a call has succeeded. */
void scarcity_follow_arguments(struct call *call);
