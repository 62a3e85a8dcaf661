/* Commands that go on using host memory after their call has returned. */
#pragma once

#include "tracer/data/events.h"
#include "tracer/data/results.h"

/* What one command does with host memory. */
struct usage {
    struct result result;
    struct span source;         /* zeros if it reads none */
    struct digest source_state; /* of the drafts that were last made of it */
    struct blob claims;         /* see allocations.h */
};

/* Adds notes of the source to `drafts`, unless it is as it was the last time. */
void usage_draft_source(const struct call *call, struct usage *usage, uint64_t subject, enum trust trust,
                        struct blob *drafts);

/* For the status of a command that is pending. Needs the lock. */
void pending_hear(struct pending *pending, cl_int status, void *data);

/* Drafts the sources of pending writes again where they have changed. */
void pending_draft_sources(const struct call *call, struct blob *drafts);

/* The functions below take the lock. */

/* Takes over the usage, and a reference to the call's event. The note that says so must have been written. Returns
 * false, and leaves the event, if there is no memory. */
bool pending_add(const struct call *call, struct usage *usage);

/* Writes the notes of the commands that have ended. When it returns, no other thread is still copying their results. */
void pending_sweep(const struct call *call, enum poll_depth depth);

/* The same, and notes the commands that are running and have one of the claims. */
void pending_sweep_running(const struct call *call, const struct blob *claims);

void pending_forget(void);
