/* A sequence of calls that do not overlap, which one thread at a time appends to without a lock. */
#pragma once

#include "trace/note.h"
#include "trace/writer.h"

struct trace_stream {
    uint8_t *at, *end;
    struct trace_chunk *chunk;
    uint64_t last_ns;
    uint32_t chunk_count;
    uint32_t id, tid, depth;
    uint64_t written_bytes;
    struct trace_writer *writer; /* NULL in the child of a fork */
    struct trace_stream *next;

    /* Each chunk defines the functions that it uses, and starts their differences from 0. */
    uint32_t defined_in[API_FUNCTION_COUNT];
    uint64_t previous[API_FIELD_TOTAL];
};

/* The stream must be zeroed, and must last as long as the writer. */
void trace_stream_init(struct trace_stream *stream, struct trace_writer *writer, uint64_t now_ns);

/* The calls from here on are this thread's, made inside `depth` others. */
void trace_stream_assign(struct trace_stream *stream, uint32_t tid, uint32_t depth);

/* Leaves the call in flight unfinished for good. */
void trace_stream_abandon(struct trace_stream *stream);

/* Says where the next call comes from. `frames` is NULL if this stream has given them before. */
void trace_stream_add_stack(struct trace_stream *stream, uint64_t hash, const struct blob *frames);

/* `ns` must not be earlier than what the stream holds. */
void trace_stream_add_note(struct trace_stream *stream, uint64_t ns, const struct trace_note *note);

/* Adds checksums to what every stream has written so far. They stay usable. */
void trace_streams_seal(struct trace_writer *writer);

bool trace_stream_define(struct trace_stream *stream, enum api_function_id id, bool hidden, size_t bytes);
bool trace_stream_resume(struct trace_stream *stream, enum api_function_id id, bool hidden, size_t bytes);

/* The next two make room for a part of a call, and return where to write it, or NULL if there is none. */
ALWAYS_INLINE uint8_t *trace_stream_begin_entry(struct trace_stream *stream, enum api_function_id id, bool hidden,
                                                size_t bytes)
{
    bytes += VARINT_MAX_BYTES;
    if (UNLIKELY(bytes > (size_t)(stream->end - stream->at) || stream->defined_in[id] != stream->chunk_count) &&
        !trace_stream_define(stream, id, hidden, bytes))
        return NULL;
    return varint_put(stream->at, TRACE_OP_FIRST_CALL + (uint64_t)id);
}

ALWAYS_INLINE uint8_t *trace_stream_begin_exit(struct trace_stream *stream, enum api_function_id id, bool hidden,
                                               size_t bytes)
{
    if (UNLIKELY(bytes > (size_t)(stream->end - stream->at)) && !trace_stream_resume(stream, id, hidden, bytes))
        return NULL;
    return stream->at;
}

ALWAYS_INLINE uint8_t *trace_stream_put_word(struct trace_stream *stream, uint8_t *to, size_t field, uint64_t word)
{
    uint64_t difference = word - stream->previous[field];
    stream->previous[field] = word;
    return varint_put(to, zigzag_encode(difference));
}

ALWAYS_INLINE uint8_t *trace_stream_put_time(struct trace_stream *stream, uint8_t *to, uint64_t ns)
{
    uint64_t elapsed_ns = ns > stream->last_ns ? ns - stream->last_ns : 0;
    stream->last_ns += elapsed_ns;
    return varint_put(to, elapsed_ns);
}

/* From here on, what was written up to `to` is in the trace. */
ALWAYS_INLINE void trace_stream_commit(struct trace_stream *stream, uint8_t *to)
{
    struct trace_chunk *chunk = stream->chunk;
    stream->at = to;
    atomic_store_explicit(&chunk->used, (uint32_t)(to - (uint8_t *)(chunk + 1)), memory_order_release);
}
