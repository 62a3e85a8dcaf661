/* The encoding of binaries, cache files and messages to the helpers: numbers, and bytes that follow their length. */
#pragma once

#include "base/blob.h"

static inline void pack_number(struct blob *to, uint64_t number)
{
    blob_add_varint(to, number);
}

static inline void pack_bytes(struct blob *to, const void *bytes, size_t size)
{
    blob_add_varint(to, size);
    blob_add(to, bytes, size);
}

/* With its NUL, so that it can be used where it lies. */
static inline void pack_text(struct blob *to, const char *text)
{
    pack_bytes(to, text, strlen(text) + 1);
}

static inline void pack_blob(struct blob *to, const struct blob *inner)
{
    pack_bytes(to, inner->bytes, inner->size);
    to->failed |= inner->failed;
}

static inline void pack_span(struct blob *to, struct cursor span)
{
    pack_bytes(to, span.at, cursor_size(span));
}

/* After the end or damage, these give an empty span and "". */
static inline struct cursor unpack_span(struct cursor *from)
{
    uint64_t size = cursor_varint(from);
    const uint8_t *bytes = cursor_take(from, size);
    return bytes ? (struct cursor){bytes, bytes + size} : (struct cursor){from->end, from->end};
}

static inline const char *unpack_text(struct cursor *from)
{
    struct cursor text = unpack_span(from);
    return cursor_size(text) && text.end[-1] == '\0' ? (const char *)text.at : "";
}

/* Text that is put together in a blob. */
void blob_add_format(struct blob *to, const char *format, ...) __attribute__((format(printf, 2, 3)));
