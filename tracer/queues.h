/* The command queues whose commands we time. */
#pragma once

#include "base/blob.h"
#include "tracer/device_clock.h"

#include <pthread.h>

/* Guards every queue and the commands in it. Never held across a call to the driver. */
extern pthread_mutex_t queue_lock;

/* Never freed: events, and our own callbacks, outlive the program's last release. It serves the next queue
 * that the driver makes at the same address. */
struct queue {
    cl_command_queue handle;
    const cl_icd_dispatch *next;
    struct device_clock *clock;
    bool is_timed; /* false for a queue without profiling, which we know only so as not to mistake it */
    bool is_out_of_order;
    unsigned references; /* the program's */

    /* We switched profiling on, and the program must not notice. */
    bool is_forced;

    /* How the program made it, if we changed its list of properties; else `create` is NULL. */
    cl_command_queue (*create)(cl_context, cl_device_id, const cl_queue_properties *, cl_int *);
    cl_context context;
    struct blob original_list;

    /* See commands.c. */
    struct command *first, *last;
    size_t pending, pending_after_scan, pending_after_poll;
    size_t active_place; /* 1 + its index among the queues with pending commands, or 0 */
    bool is_collecting, collect_again;
};

/* These two need queue_lock. */
struct queue *queues_find(cl_command_queue handle);
/* A blank entry for a new queue, or NULL. */
struct queue *queues_add(cl_command_queue handle, cl_device_id device, const cl_icd_dispatch *next);

/* NULL unless we switched its profiling on. */
struct queue *queues_find_forced(cl_command_queue handle);

/* A thread's last finding. Zeros are a valid start. */
struct queue_memo {
    cl_command_queue handle;
    struct queue *queue;
    uint64_t additions;
};

/* NULL unless its commands are timed. Takes no lock if the memo still holds. */
struct queue *queues_find_timed(struct queue_memo *memo, cl_command_queue handle);
