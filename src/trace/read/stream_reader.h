/* Decodes the calls of one stream, a chunk at a time. */
#pragma once

#include "trace/read/call.h"
#include "trace/read/stream_commons.h"

struct stream_reader {
    struct trace_call call; /* valid until the stream moves on to the next */
    enum {
        STREAM_BETWEEN_CALLS,
        STREAM_AWAITS_EXIT,   /* the call is in flight, as far as the file goes */
        STREAM_AWAITS_RESUME, /* the same, and its exit could only come in a later chunk */
    } state;
    struct stream_commons *commons;

    GArray *places; /* struct chunk_place */
    size_t next_place;
    uint8_t *buffer, *older_buffer; /* the older one holds the entry of a call that spans chunks */
    struct cursor rest;
    size_t held_bytes;
    /* When too many streams are under way, the buffer is a window on the chunk, and these bytes are yet to come. */
    uint64_t unread_offset, unread_bytes;
    bool is_complete, is_cut; /* the chunk will not grow; the file ends inside it */

    struct definition **definitions;
    size_t definition_count;
    struct definition *in_flight;
    uint64_t last_ns, stack;
    uint32_t tid, depth;

    /* For the reader that merges the streams. */
    uint64_t number;
    bool has_call, is_queued, was_announced;
};

struct stream_reader *stream_reader_new(struct trace_process *process, struct stream_commons *commons);
void stream_reader_free(void *data);

/* Lets go of the memory that decoding needs. For a stream that has ended. */
void stream_reader_rest(struct stream_reader *stream);

void stream_reader_rewind(struct stream_reader *stream);

/* No call that it has yet to give starts before this. */
uint64_t stream_reader_reached_ns(const struct stream_reader *stream);

/* Decodes the next call, or tries again for the exit of one that awaits it. Returns false if there is no
 * further call in the file. */
bool stream_reader_advance(struct stream_reader *stream);
