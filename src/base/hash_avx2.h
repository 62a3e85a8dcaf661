#pragma once

#include "base/hash.h"

/* Clang has no pragma that also defines the target's macros. */
#if defined(__x86_64__) && !defined(__clang__)
#define HASH_HAS_AVX2
struct digest hash_digest_avx2(const void *bytes, size_t size);
#endif
