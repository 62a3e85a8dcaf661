/* The digest of bytes that the mock has. That of many is made from those of their blocks, so that cores can share the
 * work, and can do it while a block that they have copied is in their cache. */
#pragma once

#include "base/hash.h"

enum { KNOWN_MANY_BYTES = 2 << 20 };

struct digest known_digest(const uint8_t *bytes, size_t size);

/* The same, and it copies them to a place that does not overlap. */
struct digest known_copy(uint8_t *to, const uint8_t *from, size_t size);
