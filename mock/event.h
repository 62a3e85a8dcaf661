#pragma once

#include "mock/object.h"

enum { EVENT_STEP_NS = 1000 };

/* What waits for an event. */
struct dependent {
    struct event *event;
    bool shares_failure; /* it is in the wait list, and not merely later in the queue */
};

struct event {
    struct object object;
    struct queue *queue; /* held; NULL for a user event */
    cl_command_type type;
    cl_int status;
    bool is_profiled;
    uint64_t queued_ns, start_ns, end_ns;
    struct notice *callbacks;

    /* See command.c. */
    struct dependent *dependents;
    size_t dependent_count, dependent_capacity;
    size_t awaited;
    bool is_doomed;  /* something in its wait list has failed */
    bool awaits_all; /* that came before it in its queue */
    struct work *work;
    struct deferral *deferral;
    uint64_t number; /* in its queue */
    struct event *earlier, *later, *next_ready;
};

/* NULL if out of memory. `parent` is the queue, or for a user event the context. */
struct event *event_new(struct object *parent, cl_command_type type);

/* Posts the callbacks that the status makes due. */
void event_set_status(struct event *event, cl_int status);

static inline bool event_has_ended(const struct event *event)
{
    return event->status <= CL_COMPLETE;
}

/* The virtual clock of all devices. It moves only when told, so equal runs have equal times. */
uint64_t event_clock_advance(uint64_t ns);
void event_clock_reach(uint64_t ns);
void event_clock_reset(void);

/* Sets the start and the end of a command that is about to run. */
void event_take_times(struct event *event, uint64_t duration_ns);
