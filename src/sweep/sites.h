/* The calls to fail, from the traces of two clean runs. */
#pragma once

#include "api/function_set.h"

#include <glib.h>

enum sweep_outcome {
    SWEEP_UNREACHED,
    SWEEP_HANDLED,
    SWEEP_CRASHED,
    SWEEP_HUNG,
    SWEEP_LEAKED,
    SWEEP_IGNORED,
    SWEEP_MISUSED,
    SWEEP_OUTCOME_COUNT
};

struct site {
    const struct api_function *function;
    GBytes *stack;    /* as the trace holds it */
    uint64_t id;      /* as trace/site.h has it */
    uint64_t visit;   /* the call's number among those that its process makes there, from 1 */
    uint64_t ordinal; /* the same among those of its function; 0 if that does not tell it apart in every run */
    char *rule;

    enum sweep_outcome outcome;
    const GArray *frames; /* struct frame; looked up for the report */
    int status;           /* as from wait() */
    bool lacks_results;   /* it went on to work that the trace of --kernels does not have */
    char *detail;         /* or NULL */
    char *leaks, *misuse; /* or NULL */
    GBytes *output;       /* while it may yet prove to be usual */
};

struct site_choice {
    struct function_set functions;
    uint64_t visits; /* how many calls of a site are tried; 0 to go by its stack */
};

/* An array of struct site, in the order of the first run. */
GArray *sites_find(const char *trace, const char *other_trace, const struct site_choice *choice);
