/* A call or a command as a stretch of time, and a heap of those. */
#pragma once

#include "base/words.h"

#include <glib.h>
#include <stdbool.h>

/* The page has a name and a colour for each, in this order. */
enum activity {
    ACTIVITY_OWN_CODE, /* of the program: a callback, and the time between calls */
    ACTIVITY_BUILDING,
    ACTIVITY_CALLING,
    ACTIVITY_WAITING,
    ACTIVITY_KERNEL,
    ACTIVITY_TRANSFER,
    ACTIVITY_OTHER_COMMAND,
    ACTIVITY_COUNT
};

/* No status of OpenCL is positive. */
enum { STATUS_NEVER_RETURNED = 1, STATUS_GAVE_NULL };

/* Times count from the trace's origin. */
struct stretch {
    uint64_t key; /* in a heap */
    uint64_t start_ns, end_ns;
    uint64_t seq;
    uint64_t bytes;   /* that a transfer moves */
    const char *name; /* interned */
    uint32_t owner;   /* its lane in a timeline; its device in a breakdown */
    int32_t status;
    enum activity activity;
};

/* Of an array of struct stretch, which keeps the least key first. */
void stretches_push(GArray *heap, const struct stretch *stretch);
struct stretch stretches_pop(GArray *heap);

static inline const struct stretch *stretches_first(const GArray *heap)
{
    return (const struct stretch *)heap->data;
}
