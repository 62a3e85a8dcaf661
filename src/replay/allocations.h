/* SVM and USM allocations by their recorded addresses. Memory may hold pointers to them, and nothing says where: any
 * aligned word that points into one is taken for a pointer. */
#pragma once

#include "replay/entity.h"

struct allocations {
    GTree *live;
    GQueue freed;       /* the latest; memory may still hold pointers to them */
    uint64_t low, high; /* of all there have been */
};

void allocations_init(struct allocations *allocations);
void allocations_finish(struct allocations *allocations);

void allocations_insert(struct allocations *allocations, struct entity *allocation);
void allocations_remove(struct allocations *allocations, struct entity *allocation);

/* The live one that the address lies in, or else the one that it is the end of; or NULL. */
struct entity *allocations_find(const struct allocations *allocations, uint64_t address);

/* Moves *offset on to the next pointer in bytes that lay at `address`, and returns its allocation; or NULL. */
struct entity *allocations_next_pointer(const struct allocations *allocations, const uint8_t *bytes, size_t size,
                                        uint64_t address, size_t *offset);

/* These change the pointers among bytes from the recorded ones to a player's, and back. */
void allocations_relocate(const struct allocations *allocations, uint8_t *bytes, size_t size, uint64_t address,
                          int player);
void allocations_restore(const struct allocations *allocations, uint8_t *bytes, size_t size, int player);

/* Whether a player's pointer stands for the recorded one, even if their allocation has been freed. */
bool allocations_match(const struct allocations *allocations, uint64_t recorded, uint64_t replayed, int player);
