/* The programs of a trace, with their sources, builds and logs. Those with the same source are one. */
#pragma once

#include "trace/read/call.h"

#include <jansson.h>

struct programs {
    GPtrArray *list;        /* struct program, in the order of their creation */
    GHashTable *by_digest;  /* the same, borrowed */
    GHashTable *by_object;  /* a live struct object to one of those */
    size_t held_bytes;      /* of sources and logs */
    uint64_t dropped_count; /* creations that did not fit */
};

void programs_init(struct programs *programs);
void programs_finish(struct programs *programs);

/* For the calls of the group `program`, for build callbacks, and for calls that make kernels. */
void programs_add(struct programs *programs, const struct trace_call *call);

json_t *programs_describe(const struct programs *programs);
