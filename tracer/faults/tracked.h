/* The objects that a fault has touched. All of these need faults_lock(), except tracked_any(). */
#pragma once

#include "tracer/faults/verdict.h"

enum tracked_kind {
    TRACKED_EVENT,   /* its command has been made to fail */
    TRACKED_MEMORY,  /* it counts against a budget, or cannot be used */
    TRACKED_KERNEL,  /* it has such memory for an argument */
    TRACKED_PROGRAM, /* its build has been made to fail */
    TRACKED_DEVICE,  /* it is lost */
    TRACKED_KIND_COUNT,
};

/* Only memory is dropped at its last release. The others stay until the driver uses their address again. */
struct tracked {
    uint64_t handle;
    enum tracked_kind kind;
    struct fault *fault;
    cl_int error;

    cl_command_type command_type; /* of an event that is really a marker's; else 0 */

    uint64_t references; /* the program's, and one for each object that is part of it */
    uint64_t parent;     /* a handle, or 0 */
    struct fault *budget;
    uint64_t bytes;
    bool is_charged;

    struct blob arguments; /* a word for each: a handle of tracked memory, or 0 */
};

bool tracked_any(enum tracked_kind kind);

struct tracked *tracked_find(enum tracked_kind kind, uint64_t handle);

/* Replaces what the handle meant. Returns NULL if there is no memory. */
struct tracked *tracked_add(struct tracked tracked);

void tracked_remove(uint64_t handle);
void tracked_clear(void);

/* Takes the lock. Zeros if there is none. */
struct tracked tracked_copy(enum tracked_kind kind, uint64_t handle);
