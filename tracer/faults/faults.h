/* Fault injection: the rules in force in this process. docs/faults.md says what a rule may be.
 * tracer_init() adds those of `settings->fail`. Any thread may call these functions after it. */
#pragma once

#include "base/problem.h"

#include <stdint.h>

/* Adds rules that are separated by semicolons; their counts start now. After a problem, none of them is added. */
bool faults_add(const char *rules, struct problem *problem);

/* Removes every rule but those of the settings, and forgets what all have done: lost devices, failed events, the
 * memory that was counted. */
void faults_clear(void);

struct fault_tally {
    const char *rule; /* as it was given; valid until faults_clear() */
    uint64_t matched; /* calls that it counted */
    uint64_t fired;
};

/* What this process's calls have made of a rule. Returns false for an index past the last. */
bool faults_tally(unsigned index, struct fault_tally *tally);
