/* Blocks of one size that were given back, kept for the next taker. The caller holds whatever lock it needs. */
#pragma once

#include "base/words.h"

#include <stdlib.h>

enum { FREE_LIST_MOST = 1024 };

struct free_list {
    void **first; /* each holds the next in its first word */
    size_t count;
};

/* As malloc(). */
ALWAYS_INLINE void *free_list_take(struct free_list *list, size_t bytes)
{
    void **block = list->first;
    if (!block)
        return malloc(bytes);
    list->first = *block;
    list->count--;
    return block;
}

ALWAYS_INLINE void free_list_give(struct free_list *list, void *block)
{
    if (list->count == FREE_LIST_MOST) {
        free(block);
        return;
    }
    *(void **)block = list->first;
    list->first = block;
    list->count++;
}
