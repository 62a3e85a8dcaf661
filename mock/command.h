/* Running commands. The mock has no thread of its own: a command runs as soon as nothing holds it back, on the
 * thread that enqueues it or that ends the last thing that it waits for. */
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
};

/* A command with nothing to do. */
#define NO_WORK (&(struct work){.size = sizeof(struct work)})

/* If the command can run at once and fails, so does the call. */
cl_int command_enqueue(struct queue *queue, cl_command_type type, struct order order, bool blocks, struct work *work);

void command_end_user_event(struct event *event, cl_int status);

/* For a reset: if the object is a command that has not run, it never will. */
void command_abandon(struct object *object);

/* In the child of a fork. They do not exist there, and glibc would wait for them to wake. */
void command_forget_waiting_threads(void);

static inline uint64_t command_transfer_ns(size_t bytes)
{
    return bytes / 16;
}
