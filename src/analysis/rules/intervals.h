/* Sets of address ranges that may overlap. A set is the pointer to its root, and NULL when empty. GLib's trees cannot
 * keep the greatest end of a subtree, which finding overlaps takes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Lies in its owner's structure. The owner sets `start` and `end`, which is past the last byte. */
struct interval {
    uint64_t start, end;
    uint64_t greatest_end;
    struct interval *children[2];
};

void intervals_add(struct interval **set, struct interval *interval);
void intervals_remove(struct interval **set, struct interval *interval);

/* The lowest of those that overlap a range. Returns how many were put into `found`. */
size_t intervals_find(struct interval *set, uint64_t start, uint64_t end, struct interval **found, size_t capacity);

/* One that overlaps the range, or NULL. */
static inline struct interval *intervals_first(struct interval *set, uint64_t start, uint64_t end)
{
    struct interval *found = NULL;
    intervals_find(set, start, end, &found, 1);
    return found;
}

/* Empties the set, and hands each interval to `take`, which may free it or add it again. */
void intervals_drain(struct interval **set, void (*take)(void *data, struct interval *interval), void *data);

/* Empties a set whose intervals are each at the start of a block from g_malloc(). */
void intervals_free(struct interval **set);
