#include "replay/arena.h"

void *arena_take_further(struct arena *arena, size_t bytes)
{
    arena->further = g_slist_prepend(arena->further, g_aligned_alloc(1, bytes, ARENA_ALIGNMENT));
    return arena->further->data;
}

void arena_free_further(struct arena *arena)
{
    g_slist_free_full(g_steal_pointer(&arena->further), g_aligned_free);
}
