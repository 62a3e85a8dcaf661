/* The device times of kernels and transfers, and which are longer in another trace by more than noise. */
#pragma once

#include "analysis/histogram.h"
#include "trace/read/call.h"

struct timings {
    GHashTable *kernels;   /* by name */
    GHashTable *transfers; /* by kind and size */
};

struct slowdown {
    const char *name; /* needs no escaping */
    bool is_kernel;
    uint64_t counts[2], median_ns[2];
    uint64_t lost_ns; /* over all of the second trace's commands */
};

void timings_init(struct timings *timings);
void timings_finish(struct timings *timings);
void timings_add(struct timings *timings, const struct trace_call *call);

bool timings_is_slower(const struct histogram *before, const struct histogram *after);

/* An array of struct slowdown, the greatest loss first. It borrows the names. */
GArray *timings_compare(const struct timings *before, const struct timings *after);
