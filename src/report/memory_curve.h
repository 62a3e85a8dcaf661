/* Device memory over time, in a bounded number of steps. No peak is lost. */
#pragma once

#include "base/words.h"

#include <jansson.h>

enum { MEMORY_CURVE_MOST_STEPS = 4096 };

/* Zeros are an empty one. */
struct memory_curve {
    /* Each holds the changes of one slot of time: the most that was held, and what was held after the last. */
    struct memory_step {
        uint64_t start_ns, end_ns, peak_bytes, bytes;
    } steps[MEMORY_CURVE_MOST_STEPS];
    size_t count;
    unsigned slot_bits;
};

void memory_curve_add(struct memory_curve *curve, uint64_t now_ns, uint64_t bytes);
json_t *memory_curve_describe(const struct memory_curve *curve);
