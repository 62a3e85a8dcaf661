/* The events of pending commands, which we hold and poll. Unlike device times, a result cannot wait for another thread
 * or a later look, so each thread asks for itself. All of these take the lock. */
#pragma once

#include "tracer/call.h"

struct pending;

/* Takes one reference to the call's event. Returns false if there is no memory. */
bool events_add(const struct call *call, struct pending *pending);

enum poll_depth {
    POLL_QUICKLY,    /* stops at the first unfinished command even of an out-of-order queue, if its list is long */
    POLL_THOROUGHLY, /* misses no command that had ended before */
};

/* Tells pending_hear() the statuses, passing `data` on. Then lets go of the events of commands that have ended. */
void events_poll(enum poll_depth depth, void *data);

/* For where the program could notice our events. */
void events_collect(void);

/* Whether one of the event's references is ours. */
bool events_hold(cl_event event);

/* A driver may hold an event's lock during its callback, so between these two we leave the event alone. */
void events_enter_callback(cl_event event, cl_int status);
void events_leave_callback(cl_event event);

void events_forget(void);
