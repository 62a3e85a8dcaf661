/* What all processes of a run have made of the rules in CLTAP_FAIL. The command makes memory that each of them maps,
 * so a crash loses nothing, and reads it when the program has ended. */
#pragma once

#include "tracer/faults/rule.h"

#define TALLY_VARIABLE "CLTAP_FAIL_TALLY"

struct tally_row {
    _Atomic uint64_t matched, fired;
};

struct tally {
    uint64_t rules_hash;
    struct tally_row rows[FAULT_MOST_RULES];
};

/* For the command: makes it and sets the variable. NULL if it cannot, and then each process reports for itself.
 */
struct tally *tally_create(const char *rules);

/* Reports the rules that never fired. */
void tally_finish(struct tally *tally, const char *rules);

/* For a process of the program. NULL unless a command is counting for these very rules. */
struct tally *tally_join(const char *rules);

/* Says so if the rule never fired. */
void tally_report(const struct fault_rule *rule, const struct tally_row *row);
