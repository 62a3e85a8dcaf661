/* Small blocks that commands take and give back, kept for the next one. glibc keeps only seven of a size at hand, and
 * --strict holds hundreds of commands back. It needs the mock's lock. */
#pragma once

#include "base/words.h"

#include <stdlib.h>

enum { SPARES_STEP_BYTES = 32, SPARES_MOST = 1024 };

/* The sanitizer can watch only blocks of their own. */
#ifdef __SANITIZE_ADDRESS__
enum { SPARES_LARGEST_BYTES = 0 };
#else
enum { SPARES_LARGEST_BYTES = 1024 };
#endif

extern struct spares {
    void **first; /* each holds the next in its first word */
    size_t count;
} spares_by_size[SPARES_LARGEST_BYTES / SPARES_STEP_BYTES + 1];

ALWAYS_INLINE size_t spares_steps(size_t bytes)
{
    return (bytes + SPARES_STEP_BYTES - 1) / SPARES_STEP_BYTES;
}

/* As malloc(). */
ALWAYS_INLINE void *spares_take(size_t bytes)
{
    if (bytes > SPARES_LARGEST_BYTES)
        return malloc(bytes);
    struct spares *spares = &spares_by_size[spares_steps(bytes)];
    void **block = spares->first;
    if (!block)
        return malloc(spares_steps(bytes) * SPARES_STEP_BYTES);
    spares->first = *block;
    spares->count--;
    return block;
}

/* `bytes` is no more than was taken. */
ALWAYS_INLINE void spares_give(void *block, size_t bytes)
{
    struct spares *spares = bytes > SPARES_LARGEST_BYTES ? NULL : &spares_by_size[spares_steps(bytes)];
    if (!spares || spares->count == SPARES_MOST) {
        free(block);
        return;
    }
    *(void **)block = spares->first;
    spares->first = block;
    spares->count++;
}
