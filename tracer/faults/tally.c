#include "tracer/faults/tally.h"

#include "base/hash.h"
#include "base/shared_memory.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

static uint64_t hash_rules(const char *rules)
{
    return hash_bytes(rules, strlen(rules), 0);
}

struct tally *tally_create(const char *rules)
{
    struct tally *tally = shared_memory_offer(TALLY_VARIABLE, sizeof *tally);
    if (tally)
        tally->rules_hash = hash_rules(rules);
    return tally;
}

void tally_finish(struct tally *tally, const char *rules)
{
    struct fault_rule rule;
    for (size_t i = 0; i < FAULT_MOST_RULES && fault_rule_read(&rules, &rule, &(struct problem){""}) == FAULT_READ; i++)
        tally_report(&rule, &tally->rows[i]);
    munmap(tally, sizeof *tally);
}

struct tally *tally_join(const char *rules)
{
    struct tally *tally = shared_memory_join(TALLY_VARIABLE, sizeof *tally);
    if (!tally || tally->rules_hash == hash_rules(rules))
        return tally;
    munmap(tally, sizeof *tally);
    return NULL;
}

void tally_report(const struct fault_rule *rule, const struct tally_row *row)
{
    uint64_t matched = row->matched;
    if (row->fired > 0)
        return;
    const char *detail = rule->has_budget ? ", and stayed within the budget"
                         : rule->action == FAULT_FIRST_USE && matched >= rule->first
                             ? ", and no memory that it hit was used"
                             : "";
    if (matched == 0)
        message("--fail: %s never fired: no call matched it", rule->text);
    else
        message("--fail: %s never fired: %" PRIu64 " call%s matched it%s", rule->text, matched, matched == 1 ? "" : "s",
                detail);
}
