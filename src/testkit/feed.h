/* This process's calls: it names their objects as a reader would, and feeds the rules. A call is only written into the
 * journal at its own time. The rest follows when somebody asks, or on a thread of ours once much is waiting. */
#pragma once

#include "analysis/rules/rules.h"
#include "icd/control.h"
#include "mock/control.h"

/* The log needs room for an entry beside each call in the journal. */
enum { FEED_LOG_MIB = 256, FEED_ENTRY_BYTES = 32 };

/* From the call at that position on, among those that have returned, launches are of this kernel. */
struct feed_turn {
    size_t position;
    const char *kernel; /* interned */
};

/* What one thread writes all the time lies this far from what another reads. Processors fetch cache lines in pairs. */
enum { FEED_APART = 128 };

/* All of it needs feed_lock(), which is also held around the functions in it. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding) */
struct feed {
    struct rules *rules; /* NULL while they are off */
    /* Whether the journal keeps the calls that have been taken. */
    enum { FEED_LOG_OFF, FEED_LOG_WHOLE, FEED_LOG_FULL } log;
    bool takes_stacks; /* of commands; creations always have theirs, and other calls only their caller */

    /* Optional. With `found`, each call is taken before it returns. */
    void (*count)(const struct trace_call *call);
    void (*found)(void *data, const struct finding *finding);
    void (*forked)(void); /* in the child */

    /* As of the last call that was taken. */
    _Alignas(FEED_APART) struct trace_process process;
    struct memory_use memory;
    struct findings findings;
    size_t call_count; /* of those that have returned */
    GArray *turns;     /* struct feed_turn, while the log is whole */
};

extern struct feed feed;
extern struct listener feed_listener;

/* The mark of a call in the journal that has only begun. It is there again if it has returned. */
enum { FEED_MARK_BEGINNING = 1 };

/* Call once, without the lock. Starts to listen. */
void feed_init(const struct tracer_control *tracer, const struct mock_control *mock);

void feed_lock(void);
void feed_unlock(void);
/* Gives up after a while: a signal handler may have called exit() while this very thread held the lock. */
bool feed_lock_at_exit(void);

/* Takes the calls that are waiting. Needs the lock, as does all that follows. */
void feed_catch_up(void);

/* Forgets the calls, the objects and the findings, and switches the rules on. */
void feed_restart(void);

void feed_stop_rules(void);

/* Completes the findings, leaks apart. */
void feed_settle(void);

/* Whether it is a launch that was accepted. */
static inline bool feed_is_launch(const struct trace_call *call)
{
    return call->function->kernel >= 0 && call->function->event >= 0 && call->status == CL_SUCCESS;
}

/* Whether the program has made it, still holds it, and has to release it. */
bool feed_is_owed(const struct object *object);
