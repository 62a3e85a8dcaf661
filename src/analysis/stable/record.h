/* Turns a call into a step with its mentions, and names objects on the way. */
#pragma once

#include "analysis/stable/strands.h"

/* Attached to an object. */
struct identity {
    struct strands *strands;
    const struct strand *maker;
    uint32_t serial;
    struct mention mention;
    uint64_t pollers; /* a bit for each strand that has asked for its status */
    bool may_be_written;
};

uint32_t record_kind(const struct trace_call *call);

/* Fills strands->record, and returns the step's shape. */
uint64_t record_make(struct strands *strands, const struct strand_group *group, struct strand *strand,
                     const struct trace_call *call);
