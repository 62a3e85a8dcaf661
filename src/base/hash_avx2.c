/* A second copy of XXH3, which is about twice as fast on long input. hash.c asks the processor first. */
#include "base/hash_avx2.h"

#ifdef HASH_HAS_AVX2
#pragma GCC target("avx2")
#define XXH_INLINE_ALL
#include <xxhash.h>

struct digest hash_digest_avx2(const void *bytes, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (struct digest){hash.low64, hash.high64};
}
#endif
