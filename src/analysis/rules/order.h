/* Which commands are known to come before which, and which the host knows to have ended.
 *
 * Commands are strung on chains, on which each waits for the one before it; a command's frontier tells how far it
 * waits for the other chains. The host counts as one thread, since we cannot see how its threads tell each other what
 * they know. A command that waits for a user event is parked until that is set: all that the host has learned by then
 * comes before it. */
#pragma once

#include "analysis/rules/frontier.h"
#include "analysis/rules/state.h"

enum awaited { AWAITED_NOT, AWAITED_START, AWAITED_END };

/* A command, or a user event. */
struct task {
    size_t references;
    struct rules *rules;
    struct stamp stamp; /* zeros while it is parked */
    struct frontier *before, *through;
    uint64_t horizon; /* commands at later positions were enqueued while its call blocked */
    struct site site;
    struct label queue;
    struct parking *parking; /* NULL once it has its place; and for a user event */
    struct wait *waiters;    /* those that are parked behind it */
    enum awaited awaited;
    bool is_blocking, is_cancelled;

    /* flushes.c */
    uint32_t lane, vain_polls;
    uint64_t serial; /* 0 for a user event */
    uint64_t polled_at;
    struct frontier *needs; /* how far other queues must be flushed, by lane and serial */
};

struct queue_order {
    uint32_t lane;
    bool is_out_of_order;
    struct task *barrier; /* what each new command waits for */
    GPtrArray *loose;     /* the others that may be in flight */
    size_t sweep_at;
    uint64_t swept_ends; /* the engine's end_count at the last sweep */
};

struct chain {
    uint64_t last, ended; /* positions */
    GQueue watches;       /* host_memory.c */
};

void order_init(struct rules *rules);
void order_finish(struct rules *rules);
void order_finish_queue(struct queue_order *queue);

static inline struct task *order_ref(struct task *task)
{
    task->references++;
    return task;
}

void order_unref(void *data);

static inline struct chain *order_chain(const struct rules *rules, uint32_t chain)
{
    return &g_array_index(rules->chains, struct chain, chain);
}

static inline bool order_has_ended(const struct rules *rules, struct stamp stamp)
{
    return stamp.position && order_chain(rules, stamp.chain)->ended >= stamp.position;
}

/* For a stamp that is no later than the task's, and has not ended. */
static inline bool order_precedes(struct stamp stamp, const struct task *task)
{
    return stamp.chain == task->stamp.chain || frontier_at(task->before, stamp.chain) >= stamp.position;
}

/* These add to rules->after: a task, which may be NULL; what a new command of the queue waits for. */
void order_follow(struct rules *rules, struct task *task);
void order_follow_queue(struct rules *rules, struct queue_order *queue, bool follows_all);

/* Makes the command of the call at hand from rules->after and rules->uses, and empties those. Returns a reference. */
struct task *order_enqueue(struct rules *rules, struct queue_order *queue, struct label label, bool follows_all);

struct task *order_new_gate(struct rules *rules);
void order_open_gate(struct rules *rules, struct task *gate, bool has_failed);

/* The host has learned that a task has come so far. */
void order_await(struct rules *rules, struct task *task, enum awaited awaited);
void order_end_stamp(struct rules *rules, struct stamp stamp);
