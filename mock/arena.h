/* The devices' memory: one sparse file, which the helper that runs kernels maps too, at the same address. A page
 * costs nothing until it is touched. */
#pragma once

#include "base/descriptor.h"

#include <stdint.h>

struct arena {
    struct descriptor file;
    uint8_t *start;
    size_t bytes;
};

/* Made at the first allocation. */
extern struct arena arena;

/* How much the devices can hold together. The most that is given before the first allocation counts. */
void arena_expect(uint64_t bytes);

/* Zeros, aligned to their size or to 2 MiB; or NULL. */
void *arena_allocate(size_t bytes);
void arena_free(void *block, size_t bytes);

static inline bool arena_contains(const void *address)
{
    return (uintptr_t)address - (uintptr_t)arena.start < arena.bytes;
}

/* In the child of a fork: what it has inherited leaves the arena, and its writes stay its own. A page that it has
 * not written still follows the parent's, since copying them all would slow every fork. */
void arena_leave_parent(void);

/* `ulimit -v`, in bytes. */
uint64_t arena_address_limit(void);
