/* Which commands run when, under --strict. A command may run once it is flushed, wanted and free of what it waits for.
 * It runs when something has to wait, and the seed draws among those that may. */
#pragma once

#include "mock/command.h"

/* How the program could tell, without another call, that a command has run. */
enum sight { SIGHT_NONE, SIGHT_MEMORY, SIGHT_CALLBACK, SIGHT_COUNT };

/* How long the program has waited or polled for a command in vain. See wait.c. */
struct need {
    uint64_t since_ns, serial, polls;
};

/* Belongs to an event, until its command has ended. */
struct deferral {
    struct event *event;
    struct deferral *older, *newer, *next_visit;
    uint64_t rank; /* the lowest goes first */
    uint64_t visit;
    enum sight sight;
    bool is_flushed, is_wanted, is_drawable;
    struct need need;
    size_t cause_count;
    struct event *causes[]; /* held; the deferred commands that it waits for */
};

extern struct deferrals {
    size_t count;
    size_t flushed[SIGHT_COUNT];
    size_t running;
    uint64_t serial; /* commands begun since the last reset */
    uint64_t ended;
} deferrals;

/* False if out of memory. */
bool deferral_begin(struct event *event, size_t most_causes, enum sight sight);
void deferral_add_cause(struct event *event, struct event *cause);
void deferral_end(struct event *event);

/* Call when the command waits for nothing any more. */
void deferral_offer(struct event *event);

/* The command and all that it waits for. These two take any event. */
void deferral_want(struct event *event);
void deferral_add_callback(struct event *event);

void deferral_flush(struct queue *queue);

/* Of all queues. */
void deferrals_want_flushed(enum sight least);
void deferrals_flush_and_want(void);

/* Flushes the queues that have a wanted command, and tells whether any needed it. */
bool deferrals_flush_wanted(void);

/* Takes the next that may run; or NULL. */
struct event *deferral_draw(void);

/* A command that the wanted event needs, and that nothing but a flush holds back; or NULL. */
struct event *deferral_find_unflushed(struct event *event);

/* After the last has ended. */
void deferrals_reset(void);
