/* A set of address ranges that may overlap, as a treap. Its owner puts a range first in each member.
 * Unlike the rules' intervals.h, it needs no GLib and allocates nothing, so it cannot fail inside a program. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct range {
    uint64_t start, end;
    uint64_t serial;   /* never the same for two members, nor 0 */
    uint64_t furthest; /* the highest end here and below */
    struct range *left, *right;
};

void ranges_add(struct range **set, struct range *range, uint64_t start, uint64_t bytes);
void ranges_remove(struct range **set, const struct range *range);

/* The first member after `after`, which may be NULL, that has some of the bytes. The order is by start, then by age. */
void *ranges_next(struct range *set, uint64_t start, uint64_t bytes, const void *after);

static inline void *ranges_at(struct range *set, uint64_t address)
{
    return ranges_next(set, address, 1, NULL);
}
