/* Property lists of keys and single values. */
#pragma once

#include "mock/mock.h"

enum { MOST_PROPERTIES = 8 };

/* As the program gave it, since queries give it back. */
struct properties {
    uint64_t words[2 * MOST_PROPERTIES + 1];
    size_t size; /* in bytes, with the terminator; 0 for NULL */
};

/* Rejects with `status` a key that is repeated or not among `keys`, which ends in 0 and has no more than
 * MOST_PROPERTIES. */
cl_int properties_read(struct properties *properties, const void *list, const uint64_t *keys, cl_int status);

bool properties_has(const struct properties *properties, uint64_t key);
uint64_t properties_get(const struct properties *properties, uint64_t key, uint64_t fallback);
