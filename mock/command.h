/* Running commands. A command runs as soon as nothing holds it back, on the thread that enqueues it or that ends the
 * last thing that it waits for. Under --strict it is deferred instead: see deferral.h. */
#pragma once

#include "mock/event.h"
#include "mock/queue.h"

/* What a command does. It is the first member of a structure with the rest. */
struct work {
    size_t size; /* of that structure, which is copied if the command must wait */
    /* May be NULL, and may drop the lock. An error that it rejects with fails the command. */
    cl_int (*run)(struct work *work);
    void (*finish)(struct work *work); /* may be NULL; called once, whether or not the command is accepted or run */
    struct mem *uses[2];               /* held while the command lasts; or NULL */
    uint64_t duration_ns;              /* on the virtual clock */
    bool is_visible;                   /* of a launch: the program could tell that it has run, without a call */
};

/* A command with nothing to do. */
#define NO_WORK (&(struct work){.size = sizeof(struct work)})

/* If the command can run at once and fails, so does the call. */
cl_int command_enqueue(struct queue *queue, cl_command_type type, struct order order, bool blocks, struct work *work);

void command_end_user_event(struct event *event, cl_int status);

/* For a reset: if the object is a command that has not run, it never will. */
void command_abandon(struct object *object);

/* Runs the next deferred command, and tells whether there was one. May drop the lock. */
bool command_run_drawn(void);

/* The same for all that can run, flushed or not. */
bool command_run_deferred(void);

/* That they are events of the context of `peer`, or with NULL of one context. */
cl_int command_check_events(const struct object *peer, cl_uint count, const cl_event *list, cl_int invalid);

static inline uint64_t command_transfer_ns(size_t bytes)
{
    return bytes / 16;
}
