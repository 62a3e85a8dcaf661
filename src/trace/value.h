/* An argument as a trace holds it. */
#pragma once

#include "base/blob.h"
#include "trace/format.h"

/* With `bytes`, memory that was read, and `word` is its size. Without, `word` is the argument itself: a
 * number, a handle, or a pointer that is NULL or was not followed. */
struct trace_value {
    const uint8_t *bytes;
    uint64_t word;
};

enum { TRACE_VALUE_OVERHEAD = 1 + VARINT_MAX_BYTES };

/* Writes all of a value but its bytes. */
ALWAYS_INLINE uint8_t *trace_value_put_head(uint8_t *to, struct trace_value value)
{
    if (value.bytes)
        return varint_put(to, TRACE_VALUE_BYTES + value.word);
    *to++ = value.word ? TRACE_VALUE_ADDRESS : TRACE_VALUE_NULL;
    return value.word ? varint_put(to, value.word) : to;
}

ALWAYS_INLINE struct trace_value trace_value_take(struct cursor *cursor)
{
    uint64_t tag = cursor_varint(cursor);
    if (tag < TRACE_VALUE_BYTES)
        return (struct trace_value){NULL, tag == TRACE_VALUE_ADDRESS ? cursor_varint(cursor) : 0};
    const uint8_t *bytes = cursor_take(cursor, tag - TRACE_VALUE_BYTES);
    return (struct trace_value){bytes, bytes ? tag - TRACE_VALUE_BYTES : 0};
}

static inline struct trace_value trace_value_of_blob(const struct blob *blob)
{
    return (struct trace_value){blob->bytes ? blob->bytes : (const uint8_t *)"", blob->size};
}

static inline struct trace_value trace_value_of_text(const char *text)
{
    return (struct trace_value){(const uint8_t *)text, strlen(text)};
}

/* Lists of strings, records, facts and frames are values whose bytes hold further values. */
static inline struct cursor trace_value_open(struct trace_value value)
{
    static const uint8_t nothing[1];
    return value.bytes ? (struct cursor){value.bytes, value.bytes + value.word} : (struct cursor){nothing, nothing};
}

static inline void trace_value_add(struct blob *to, struct trace_value value)
{
    uint8_t head[TRACE_VALUE_OVERHEAD];
    blob_add(to, head, (size_t)(trace_value_put_head(head, value) - head));
    if (value.bytes)
        blob_add(to, value.bytes, value.word);
}

/* A number, whether it was passed by value or through a pointer. */
static inline uint64_t trace_value_number(struct trace_value value)
{
    return value.bytes ? word_load(value.bytes, value.word) : value.word;
}

/* Something that the tracer asked the driver about an object, for readers that cannot ask. */
struct trace_fact {
    uint64_t handle;
    uint64_t key;
    uint64_t detail; /* the argument's index, or the device */
    struct trace_value answer;
};

static inline void trace_fact_add(struct blob *to, struct trace_fact fact)
{
    blob_add_varint(to, fact.handle);
    blob_add_varint(to, fact.key);
    blob_add_varint(to, fact.detail);
    trace_value_add(to, fact.answer);
}

static inline bool trace_fact_take(struct cursor *cursor, struct trace_fact *fact)
{
    fact->handle = cursor_varint(cursor);
    fact->key = cursor_varint(cursor);
    fact->detail = cursor_varint(cursor);
    fact->answer = trace_value_take(cursor);
    return cursor->at <= cursor->end;
}
