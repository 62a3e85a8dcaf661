/* Blocks of one size. With many commands in flight, malloc() and free() would take a third of the engine's time. */
#pragma once

#include "base/words.h"

#include <glib.h>

/* Starts as zeros. */
struct slabs {
    void *spare; /* each holds the next in its first word, as the slabs do */
    void *newest;
    char *unused; /* in the newest slab */
    size_t unused_bytes, slab_bytes;
};

void slabs_finish(struct slabs *slabs);
void slabs_grow(struct slabs *slabs, size_t block_bytes);

/* The sanitizer can watch only blocks of their own. */
#ifdef __SANITIZE_ADDRESS__
enum { SLABS_ARE_BYPASSED = 1 };
#else
enum { SLABS_ARE_BYPASSED = 0 };
#endif

static inline void *slabs_take(struct slabs *slabs, size_t block_bytes)
{
    if (SLABS_ARE_BYPASSED)
        return g_malloc(block_bytes);
    void *block = slabs->spare;
    if (block) {
        memcpy(&slabs->spare, block, sizeof slabs->spare);
        return block;
    }
    if (slabs->unused_bytes < block_bytes)
        slabs_grow(slabs, block_bytes);
    block = slabs->unused;
    slabs->unused += block_bytes;
    slabs->unused_bytes -= block_bytes;
    return block;
}

static inline void slabs_give(struct slabs *slabs, void *block)
{
    if (SLABS_ARE_BYPASSED) {
        g_free(block);
        return;
    }
    memcpy(block, &slabs->spare, sizeof slabs->spare);
    slabs->spare = block;
}
