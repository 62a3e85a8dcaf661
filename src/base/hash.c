#include "base/hash.h"

#include "base/hash_avx2.h"

/* Our own hidden copy, which cannot clash with one in the traced program. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#ifdef HASH_HAS_AVX2
#include <sys/platform/x86.h> /* the compiler's own way asks the processor again, which is slow in a virtual machine */
#endif

uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes, size, seed);
}

struct digest hash_digest(const void *bytes, size_t size)
{
#ifdef HASH_HAS_AVX2
    if (CPU_FEATURE_ACTIVE(AVX2))
        return hash_digest_avx2(bytes, size);
#endif
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (struct digest){hash.low64, hash.high64};
}
