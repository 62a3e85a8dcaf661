/* SVM and USM allocations. The host writes to a fine-grained one without telling, so we compare it with what the trace
 * last said of it whenever a command may come to read it. */
#pragma once

#include "tracer/data/notes.h"

enum memory_kind {
    MEMORY_HOST,   /* in no allocation */
    MEMORY_DEVICE, /* the host may use it only where it is mapped */
    MEMORY_FINE,
};

enum memory_kind allocations_kind_at(uint64_t address);

/* Whether there is a fine-grained allocation. Needs no lock. */
bool allocations_any_fine(void);

void allocations_add(const struct call *call, uint64_t address, uint64_t bytes, bool is_fine);

/* Before the driver is asked to free it; returns its size, or 0. After, with whether the driver did. */
uint64_t allocations_begin_free(uint64_t address);
void allocations_end_free(uint64_t address, bool is_freed);

/* Claims are a list of the fine-grained allocations that a command can reach. */
#define CLAIM_ALL UINT64_MAX
#define CLAIM_BUSY (UINT64_MAX - 1) /* those that other commands have claimed */

/* Adds the one at the address, if there is one. Returns whether some other command has claimed it. */
bool claims_find(struct blob *claims, uint64_t address);

/* Makes the claims count, and drafts what has changed. Returns whether that includes memory which is in use. */
bool claims_take(const struct call *call, struct blob *claims);

/* Writes the drafts, also those of other threads, on which this command may rely as well. */
void claims_publish(const struct call *call, const struct blob *claims, uint64_t ns);

/* Frees the list. `has_run` says that a device may have written to them. */
void claims_release(const struct call *call, struct blob *claims, bool has_run, uint64_t ns);

bool claims_overlap(const struct blob *a, const struct blob *b);

void allocations_forget(void);
