/* A vector clock: maps small keys to positions that only grow. It never changes while it is shared, and shares all that
 * it can with those that it was made from, so joining two costs as much as they differ. NULL is the empty one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct frontier;

void frontier_unref(struct frontier *frontier);

/* 0 if it has none. */
uint64_t frontier_at(const struct frontier *frontier, uint32_t key);

/* These replace *frontier by one that has the greater position at each key. */
void frontier_join(struct frontier **frontier, struct frontier *other);
void frontier_raise(struct frontier **frontier, uint32_t key, uint64_t position);

/* Offers the positions to `spend` until that returns false, and returns whether it never did. What has been spent may
 * vanish from every frontier, so that nothing is offered over and over. */
typedef bool (*frontier_spender)(void *data, uint32_t key, uint64_t position);
bool frontier_spend(struct frontier *frontier, frontier_spender spend, void *data);
