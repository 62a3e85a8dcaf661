/* Stores the blocks that notes name, each once. One thread at a time may use it. */
#pragma once

#include "trace/note.h"
#include "trace/writer.h"

/* Zeros are a valid start. */
struct block_writer {
    struct block_tables *tables;
    uint32_t chunk_count;

    /* The chunk that short blocks share. */
    struct trace_chunk *chunk;
    uint64_t chunk_offset, shared_bytes;
    size_t used;
};

/* Appends a block of up to TRACE_BLOCK_BYTES to a note's content. The bytes must not change meanwhile. Returns false if
 * the recording has stopped. */
bool block_writer_add(struct block_writer *blocks, struct trace_writer *writer, struct trace_value block,
                      struct blob *content);

/* For the child of a fork, which has no mapping and a file of its own. */
void block_writer_disown(struct block_writer *blocks);
