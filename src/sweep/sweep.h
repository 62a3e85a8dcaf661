/* Fails each call site of a program in turn, and sorts the outcomes. docs/faults.md says how they are told apart. */
#pragma once

#include "sweep/report.h"

struct sweep_request {
    char **argv;
    const char *rules; /* in force in every run; or NULL */
    struct site_choice choice;
    uint64_t jobs;
    uint64_t timeout_ns; /* 0 to go by the clean runs */
    bool json;
    struct repetition repetition;
};

enum sweep_result { SWEEP_CLEAN, SWEEP_FOUND, SWEEP_IMPOSSIBLE };

/* The environment must have the tracer loaded. Prints the report. */
enum sweep_result sweep_run(const struct sweep_request *request);
