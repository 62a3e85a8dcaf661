/* What commands in flight do to one memory, and which of them get in each other's way. */
#pragma once

#include "analysis/rules/findings.h"
#include "analysis/rules/intervals.h"
#include "trace/span.h"

struct rules;
struct task;

/* A command's place in the order: see order.h. */
struct stamp {
    uint64_t position;
    uint32_t chain;
};

enum effect { EFFECT_NONE, EFFECT_READS, EFFECT_MAY_WRITE, EFFECT_WRITES };

struct touch {
    struct span span; /* sound */
    enum effect effect;
    bool is_whole;      /* else it is some part of the span, which the calls do not tell */
    uint64_t signature; /* equal for launches that touch the same part; or 0 */
    struct label object;
};

/* Starts as zeros. */
struct accesses {
    struct intervals *reads, *writes;
    size_t count, sweep_at;
    uint64_t swept_ends; /* the engine's end_count at the last sweep */
};

void accesses_finish(struct accesses *accesses);

/* With what an earlier command does. */
struct conflict {
    struct touch touch;
    struct site site;
    struct label queue;
    bool has_returned; /* a blocking write */
    bool is_sure;
};

/* Looks for an access that overlaps the touch, one of the two writing, and that is not known to end before the task
 * starts; or, if that is NULL, to have ended. Prefers one that it is sure of. */
bool accesses_find_conflict(struct rules *rules, struct accesses *accesses, const struct task *task,
                            const struct touch *touch, struct conflict *conflict);

/* Also drops those that have ended, or that the new one stands in for. */
void accesses_add(struct rules *rules, struct accesses *accesses, const struct task *task, const struct touch *touch);

/* The two above in one, which is quicker. */
bool accesses_meet(struct rules *rules, struct accesses *accesses, const struct task *task, const struct touch *touch,
                   struct conflict *conflict);

/* Takes all of them to have ended. */
void accesses_end(struct rules *rules, struct accesses *accesses);

/* Whether the two surely share a byte. Sets *may_meet to whether they can. */
bool touches_meet(const struct touch *a, const struct touch *b, bool *may_meet);

static inline struct interval interval_of_span(const struct span *span)
{
    return (struct interval){.start = span->address, .end = span->address + span_extent(span)};
}
