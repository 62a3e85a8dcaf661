/* Reading fault rules, for the tracer and for the command alike. docs/faults.md has the grammar. */
#pragma once

#include "api/function_set.h"

enum { FAULT_MOST_RULES = 256, FAULT_LONGEST_RULE = 400 };

enum fault_action {
    FAULT_REFUSE,
    FAULT_LATE,      /* at=event */
    FAULT_FIRST_USE, /* at=use */
    FAULT_LOSE_DEVICE,
    FAULT_ONLY_DELAY,
};

struct fault_rule {
    char text[FAULT_LONGEST_RULE + 1];

    /* The calls that it counts. */
    struct function_set functions;
    char kernel[FAULT_LONGEST_RULE + 1]; /* a glob, or empty */
    uint64_t site;                       /* or 0 */

    /* Those among them that it hits. They are numbered from 1. */
    uint64_t first, last, step;
    double rate;
    uint64_t seed;

    enum fault_action action;
    cl_int error; /* CL_SUCCESS for the function's usual one */
    uint64_t delay_ns;
    bool has_budget; /* then it hits the allocations that do not fit */
    uint64_t budget_bytes;
};

enum fault_reading { FAULT_READ, FAULT_END, FAULT_BAD };

/* Reads the next of the rules in a text, which semicolons or line breaks separate, and moves `*rest` past it. */
enum fault_reading fault_rule_read(const char **rest, struct fault_rule *rule, struct problem *problem);

/* Whether all rules of a text are good, and no more than `room`. */
bool fault_rules_check(const char *rules, unsigned room, struct problem *problem);

/* Whether the rule hits the call that it counts as `number`. */
bool fault_rule_hits(const struct fault_rule *rule, uint64_t number);

/* The position of the parameter that is a kernel or a kernel's name, or -1. */
int fault_kernel_param(const struct api_function *function);

/* Whether it makes a memory object. */
bool fault_makes_mem(const struct api_function *function);
