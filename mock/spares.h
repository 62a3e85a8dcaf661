/* Small blocks that commands take and give back, kept for the next one. glibc keeps only seven of a size at hand, and
 * --strict holds hundreds of commands back. It needs the mock's lock. */
#pragma once

#include "base/free_list.h"

enum { SPARES_STEP_BYTES = 32 };

/* The sanitizer can watch only blocks of their own. */
#ifdef __SANITIZE_ADDRESS__
enum { SPARES_LARGEST_BYTES = 0 };
#else
enum { SPARES_LARGEST_BYTES = 1024 };
#endif

extern struct free_list spares_by_size[SPARES_LARGEST_BYTES / SPARES_STEP_BYTES + 1];

ALWAYS_INLINE size_t spares_steps(size_t bytes)
{
    return (bytes + SPARES_STEP_BYTES - 1) / SPARES_STEP_BYTES;
}

/* As malloc(). */
ALWAYS_INLINE void *spares_take(size_t bytes)
{
    if (bytes > SPARES_LARGEST_BYTES)
        return malloc(bytes);
    return free_list_take(&spares_by_size[spares_steps(bytes)], spares_steps(bytes) * SPARES_STEP_BYTES);
}

/* `bytes` is no more than was taken. */
ALWAYS_INLINE void spares_give(void *block, size_t bytes)
{
    if (bytes > SPARES_LARGEST_BYTES)
        free(block);
    else
        free_list_give(&spares_by_size[spares_steps(bytes)], block);
}
