/* What the parts of the engine share. */
#pragma once

#include "analysis/rules/accesses.h"
#include "analysis/rules/plan.h"
#include "analysis/rules/rules.h"
#include "analysis/rules/slabs.h"

#include <inttypes.h>

#define LABEL_FORMAT "%s#%" PRIu64
#define LABEL_PARTS(label) (label).type->name, (label).number

struct rules_thread {
    struct site callback; /* the outermost that it is in, of those that must not block */
    uint32_t callback_depth;
    uint64_t upload_hash; /* of the source of its next call; or 0 */
    uint64_t blocked_at;  /* the position of the latest command when its last blocking call began */
};

struct rules {
    struct findings *findings;
    struct rules_options options;
    const struct trace_process *process;
    bool misses_calls;
    bool is_half_blind; /* the program has ways to order commands and to use objects that are not in its calls */

    /* Of the call at hand. */
    const struct trace_call *call;
    const struct plan *plan;
    struct site site;

    GHashTable *stacks; /* those that sites borrow, which the process may drop before we are done */
    struct recent_stack {
        uint64_t key;
        GBytes *frames;
    } recent_stacks[64]; /* a cache of that */
    GHashTable *threads; /* tid to struct rules_thread */
    struct rules_thread *thread;
    uint32_t thread_id;
    size_t callback_count; /* of the threads that may be in one that must not block */

    struct slabs tracked_slabs, task_slabs, access_slabs;

    /* lifetimes.c */
    GQueue tracked;
    GHashTable *freed;          /* address to struct tracked, for some of the latest allocations that were freed */
    struct site failed_enqueue; /* the latest that was to give an event */

    /* order.c */
    GArray *chains, *idle_chains;
    uint64_t position, serial; /* of the last command that was ordered, and that was enqueued */
    uint64_t end_count;        /* rises whenever the host learns that commands have ended */
    GQueue parked;
    struct task **after; /* for the command at hand, as are the uses */
    size_t after_count, after_capacity;
    struct use *uses;
    size_t use_count, use_capacity;

    /* flushes.c */
    GArray *lanes, *idle_lanes;
    GArray *open_waits;
    struct task *spun; /* what is being polled in vain */
    struct site spinner;

    /* host_memory.c */
    struct accesses host;
    struct intervals *watches, *lent;
    GHashTable *early_changes; /* the subjects of notes that may be about parked writes; or NULL */

    struct advice *advice; /* or NULL */
    bool reaches_all_svm;  /* a kernel may use allocations that are not its arguments */
};

/* Adds a finding, whose text is made only if it is new. */
void rules_report(struct rules *rules, struct finding *draft, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Of the call at hand. */
struct rules_thread *rules_thread(struct rules *rules);

static inline uint64_t rules_number(const struct rules *rules, int field)
{
    return trace_call_number(rules->call, field);
}
