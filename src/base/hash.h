#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* XXH3, 64 bits. */
uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed);

struct digest {
    uint64_t low, high;
};

/* XXH3, 128 bits, with seed 0. */
struct digest hash_digest(const void *bytes, size_t size);

static inline bool digest_equals(struct digest a, struct digest b)
{
    return a.low == b.low && a.high == b.high;
}
