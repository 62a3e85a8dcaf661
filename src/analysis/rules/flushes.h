/* Waits and polls for commands that no flush has sent on their way. Each queue has a lane, which tells how far it has
 * been flushed. */
#pragma once

#include "analysis/rules/order.h"

void flushes_init(struct rules *rules);
void flushes_finish(struct rules *rules);

uint32_t flushes_take_lane(struct rules *rules, struct label queue);
void flushes_return_lane(struct rules *rules, uint32_t lane);

void flushes_flush(struct rules *rules, uint32_t lane);

/* For a new task that follows rules->after. */
void flushes_enqueue(struct rules *rules, const struct queue_order *queue, struct task *task);

/* The call at hand blocks on rules->after. It is judged later, since another thread may flush while it waits. */
void flushes_begin_wait(struct rules *rules);
void flushes_end_wait(struct rules *rules);

/* Judges the waits that had returned by that time. */
void flushes_judge_waits(struct rules *rules, uint64_t now_ns);

/* The call at hand has asked for the task's status. */
void flushes_poll(struct rules *rules, struct task *task, bool has_ended);

/* Judges all waits, and polling that is still going on. */
void flushes_settle(struct rules *rules);
