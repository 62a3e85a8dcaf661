/* This process's calls as they happen: it names their objects as a reader would, and feeds the rules. */
#pragma once

#include "analysis/rules/rules.h"
#include "icd/control.h"
#include "mock/control.h"

typedef void call_watcher(const struct trace_call *call);

struct feed {
    pthread_mutex_t lock; /* guards the rest, and is held around the functions below and the watchers */
    struct trace_process process;
    struct findings findings;
    struct rules *rules; /* NULL while they are off */

    /* Optional. The first two get each call that has returned. */
    call_watcher *log, *count;
    void (*found)(void *data, const struct finding *finding);
    void (*forked)(void); /* in the child */

    _Atomic bool takes_stacks; /* of commands; creations always have theirs, and other calls only their caller */
};

extern struct feed feed;
extern const struct listener feed_listener;

/* Call once, without the lock. Starts to listen. */
void feed_init(const struct tracer_control *control, const struct mock_control *mock);

/* Forgets the objects and the findings, and switches the rules on. Needs the lock, as do the next two. */
void feed_restart(void);

void feed_stop_rules(void);

/* Completes the findings, leaks apart. */
void feed_settle(void);

/* For a call that comes from no trace. */
const struct layout *feed_layout(enum api_function_id id);

/* Whether the program has made it, still holds it, and has to release it. */
bool feed_is_owed(const struct object *object);
