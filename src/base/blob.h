/* Bytes that grow. Code that runs inside a user's program must not abort, so after a failed allocation
 * a blob keeps what it had and ignores the rest. */
#pragma once

#include "base/words.h"

#include <stdbool.h>

struct blob {
    uint8_t *bytes;
    size_t size, capacity;
    bool failed;
};

bool blob_grow(struct blob *blob, size_t more);
void blob_free(struct blob *blob);

/* The bytes with a NUL after them, which is not counted. */
const char *blob_as_text(struct blob *blob);

/* Makes room for `more` bytes at bytes + size. */
ALWAYS_INLINE bool blob_reserve(struct blob *blob, size_t more)
{
    return LIKELY(more < blob->capacity - blob->size) || blob_grow(blob, more);
}

ALWAYS_INLINE void blob_add(struct blob *blob, const void *bytes, size_t size)
{
    if (size && blob_reserve(blob, size)) {
        memcpy(blob->bytes + blob->size, bytes, size);
        blob->size += size;
    }
}

ALWAYS_INLINE void blob_add_text(struct blob *blob, const char *text)
{
    blob_add(blob, text, strlen(text));
}

static inline void blob_add_varint(struct blob *blob, uint64_t value)
{
    if (blob_reserve(blob, VARINT_MAX_BYTES))
        blob->size = (size_t)(varint_put(blob->bytes + blob->size, value) - blob->bytes);
}

static inline struct cursor blob_cursor(const struct blob *blob)
{
    static const uint8_t nothing[1];
    return blob->size ? (struct cursor){blob->bytes, blob->bytes + blob->size} : (struct cursor){nothing, nothing};
}
