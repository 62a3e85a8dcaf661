/* Memory for the arguments of one call. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* As OpenCL's largest type needs. */
enum { ARENA_ALIGNMENT = 128 };

struct arena {
    _Alignas(ARENA_ALIGNMENT) uint8_t first[16 << 10];
    size_t used;
    GSList *further;
};

void *arena_take_further(struct arena *arena, size_t bytes);
void arena_free_further(struct arena *arena);

/* Not zeroed. Aligned as far as a type of that size could need. */
static inline void *arena_take(struct arena *arena, size_t bytes)
{
    size_t alignment = bytes <= 16 ? 16 : ARENA_ALIGNMENT;
    size_t start = (arena->used + alignment - 1) & -alignment;
    if (bytes > sizeof arena->first - start)
        return arena_take_further(arena, bytes);
    arena->used = start + bytes;
    return arena->first + start;
}

static inline void arena_empty(struct arena *arena)
{
    arena->used = 0;
    if (arena->further)
        arena_free_further(arena);
}
