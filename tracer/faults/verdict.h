/* The rules in force, as the parts that carry them out see them. */
#pragma once

#include "trace/injection.h"
#include "tracer/call.h"
#include "tracer/faults/tally.h"

/* Never freed, so a call may go on using one while another thread clears the rules. */
struct fault {
    struct fault_rule rule;
    struct tally_row own, *shared; /* the second may be NULL */
    uint64_t used_bytes;           /* of its budget; needs faults_lock() */
};

/* What the rules make of a call. Each is the first of its kind that hits, or NULL. */
struct verdict {
    struct fault *failure;
    struct fault *budget;
    struct fault *delay;
    uint64_t delay_ns; /* of all rules that hit */
};

/* Guards the rules and what tracked.h keeps. Never held across a call to the driver. */
void faults_lock(void);
void faults_unlock(void);

/* Counts the call. */
struct verdict faults_judge(struct call *call);

void fault_count_firing(struct fault *fault);

/* For tracer_init(). `rules` may be NULL. */
void faults_init(const char *rules);
