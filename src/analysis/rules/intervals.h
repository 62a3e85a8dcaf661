/* Sets of address ranges that may overlap. A set is the pointer to its root, and NULL when empty. GLib's trees cannot
 * keep the greatest end of a subtree, which finding overlaps takes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Lies in its owner's structure, and must not change while it is in a set. `end` is past the last byte. */
struct interval {
    uint64_t start, end;
};

struct intervals;

void intervals_add(struct intervals **set, struct interval *interval);
void intervals_remove(struct intervals **set, struct interval *interval);

/* The lowest of those that overlap a range. Returns how many were put into `found`. */
size_t intervals_find(const struct intervals *set, uint64_t start, uint64_t end, struct interval **found,
                      size_t capacity);

/* One that overlaps the range, or NULL. */
static inline struct interval *intervals_first(const struct intervals *set, uint64_t start, uint64_t end)
{
    struct interval *found = NULL;
    if (set)
        intervals_find(set, start, end, &found, 1);
    return found;
}

/* NULL unless it has just one; and sometimes then, if it has had many. */
struct interval *intervals_only(const struct intervals *set);

/* Offers each interval to `takes`, and removes those for which that returns true. It may free them. */
void intervals_sift(struct intervals **set, bool (*takes)(void *data, struct interval *interval), void *data);

void intervals_clear(struct intervals **set);

/* Empties a set whose intervals are each at the start of a block from g_malloc(). */
void intervals_free(struct intervals **set);
