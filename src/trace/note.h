/* What `--data` and `--hashes` add between the calls. docs/trace-format.md says what each kind means. */
#pragma once

#include "base/hash.h"
#include "trace/span.h"

enum trace_note_kind {
    TRACE_NOTE_WRITTEN = 1,
    TRACE_NOTE_READ,
    TRACE_NOTE_SHARED,
    TRACE_NOTE_SETTLED,
    TRACE_NOTE_PENDING,
    TRACE_NOTE_ENDED,
    TRACE_NOTE_GIVEN,
    TRACE_NOTE_BINARY,
    TRACE_NOTE_FOLDER,
    TRACE_NOTE_FILE,
    TRACE_NOTE_FACTS,
    TRACE_NOTE_CHANGED,
    TRACE_NOTE_HASH,
    TRACE_NOTE_RETURNED,
};

/* The fields of the description's data_note, in their order. */
struct trace_note {
    uint64_t kind, subject;
    struct span span;
    struct trace_value text, content;
};

enum { TRACE_NOTE_WORDS = offsetof(struct trace_note, text) / sizeof(uint64_t) };

enum { TRACE_BLOCK_BYTES = 256 << 10, TRACE_INLINE_BYTES = 64 };

/* A piece of content that is too long to stand in its note. */
struct trace_block {
    struct digest digest;
    uint64_t offset, stored_bytes;
};

static inline void trace_block_add(struct blob *content, struct trace_block block)
{
    blob_add(content, &block.digest, sizeof block.digest);
    blob_add_varint(content, block.offset);
    blob_add_varint(content, block.stored_bytes);
}

static inline bool trace_block_take(struct cursor *content, struct trace_block *block)
{
    const uint8_t *digest = cursor_take(content, sizeof block->digest);
    if (!digest)
        return false;
    block->digest = (struct digest){word_at(digest, 0), word_at(digest, 1)};
    block->offset = cursor_varint(content);
    block->stored_bytes = cursor_varint(content);
    return content->at <= content->end;
}
