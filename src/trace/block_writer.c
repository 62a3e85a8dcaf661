#include "trace/block_writer.h"

#include <lz4.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    BUCKETS = 1 << 15, /* enough for 32 GiB of whole blocks; past that, some are stored again */
    WAYS = 4,
    OWN_CHUNK_BYTES = 32 << 10, /* from here on, writing a block beats copying it to a mapping */
    SAMPLE_BYTES = 2048,
    SAMPLES = 3,
};

struct block_tables {
    struct trace_block known[BUCKETS][WAYS];
    LZ4_stream_t lz4;
    uint8_t packed[TRACE_BLOCK_BYTES];
};

/* 0 unless it saves a quarter. */
static size_t pack(struct block_tables *tables, const uint8_t *bytes, size_t size)
{
    return (size_t)LZ4_compress_fast_extState(&tables->lz4, (const char *)bytes, (char *)tables->packed, (int)size,
                                              (int)(size - size / 4), 1);
}

/* Most of what devices work on does not shrink, and trying all of it would take longer than writing it. */
static bool looks_packable(struct block_tables *tables, struct trace_value block)
{
    if (block.word <= (size_t)2 * SAMPLES * SAMPLE_BYTES)
        return true;
    size_t packable = 0;
    for (size_t i = 0; i < SAMPLES; i++)
        packable += pack(tables, block.bytes + block.word / SAMPLES * i, SAMPLE_BYTES) > 0;
    return 2 * packable > SAMPLES;
}

static struct trace_chunk next_identity(struct block_writer *blocks)
{
    return (struct trace_chunk){.stream = TRACE_BLOCKS_STREAM, .sequence = blocks->chunk_count++};
}

static bool make_room(struct block_writer *blocks, struct trace_writer *writer, size_t bytes)
{
    if (blocks->chunk && bytes <= blocks->chunk->bytes - blocks->used)
        return true;
    if (blocks->chunk)
        munmap(blocks->chunk, blocks->chunk->bytes);
    struct trace_chunk identity = next_identity(blocks);
    blocks->chunk = trace_writer_add_chunk(writer, &identity, bytes, blocks->shared_bytes, &blocks->chunk_offset);
    blocks->used = sizeof identity;
    blocks->shared_bytes += blocks->chunk ? blocks->chunk->bytes : 0;
    return blocks->chunk != NULL;
}

/* Returns the offset, or 0. */
static uint64_t store(struct block_writer *blocks, struct trace_writer *writer, const uint8_t *bytes, size_t size)
{
    if (size >= OWN_CHUNK_BYTES) {
        struct trace_chunk identity = next_identity(blocks);
        return trace_writer_add_filled_chunk(writer, &identity, bytes, size);
    }
    if (!make_room(blocks, writer, size))
        return 0;
    uint64_t offset = blocks->chunk_offset + blocks->used;
    memcpy((uint8_t *)blocks->chunk + blocks->used, bytes, size);
    blocks->used += size;
    return offset;
}

/* The entry that has the digest, or else the one to replace, which is the oldest. */
static struct trace_block *find_entry(struct block_tables *tables, struct digest digest)
{
    struct trace_block *bucket = tables->known[digest.low % BUCKETS];
    struct trace_block *oldest = bucket;
    for (struct trace_block *entry = bucket; entry < bucket + WAYS; entry++) {
        if (digest_equals(entry->digest, digest))
            return entry;
        oldest = entry->offset < oldest->offset ? entry : oldest;
    }
    oldest->offset = 0;
    return oldest;
}

bool block_writer_add(struct block_writer *blocks, struct trace_writer *writer, struct trace_value block,
                      struct blob *content)
{
    if (block.word <= TRACE_INLINE_BYTES) {
        blob_add(content, block.bytes, block.word);
        return true;
    }
    if (!blocks->tables && !(blocks->tables = calloc(1, sizeof *blocks->tables))) {
        trace_writer_stop(writer, "out of memory");
        return false;
    }
    struct block_tables *tables = blocks->tables;
    struct digest digest = hash_digest(block.bytes, block.word);
    struct trace_block *entry = find_entry(tables, digest);
    if (!entry->offset) {
        size_t packed_bytes = looks_packable(tables, block) ? pack(tables, block.bytes, block.word) : 0;
        struct trace_value stored = packed_bytes ? (struct trace_value){tables->packed, packed_bytes} : block;
        *entry = (struct trace_block){digest, store(blocks, writer, stored.bytes, stored.word), stored.word};
    }
    trace_block_add(content, *entry);
    return entry->offset != 0;
}

void block_writer_disown(struct block_writer *blocks)
{
    free(blocks->tables);
    *blocks = (struct block_writer){0};
}
