#include "trace/times_writer.h"

#include <stdlib.h>
#include <sys/mman.h>

/* Mapped until it has no free slot and no slot that waits to be filled. */
struct times_block {
    struct trace_chunk *chunk;
    uint64_t offset;
    size_t capacity, reserved, filled;
};

static struct times_block *add_block(struct times_writer *times, struct trace_writer *writer)
{
    struct times_block *block = calloc(1, sizeof *block);
    if (!block)
        return NULL;
    struct trace_chunk identity = {.stream = TRACE_TIMES_STREAM, .sequence = times->block_count++};
    block->chunk =
        trace_writer_add_chunk(writer, &identity, sizeof(struct trace_times), times->written_bytes, &block->offset);
    if (!block->chunk) {
        free(block);
        return NULL;
    }
    block->capacity = (block->chunk->bytes - sizeof identity) / sizeof(struct trace_times);
    times->written_bytes += block->chunk->bytes;
    return block;
}

uint64_t times_writer_reserve(struct times_writer *times, struct trace_writer *writer, struct times_slot *slot)
{
    struct times_block *block = times->block ? times->block : add_block(times, writer);
    if (!block)
        return 0;
    *slot = (struct times_slot){block, (struct trace_times *)(block->chunk + 1) + block->reserved++};
    times->block = block->reserved < block->capacity ? block : NULL;
    return block->offset + (uint64_t)((uint8_t *)slot->times - (uint8_t *)block->chunk);
}

void times_writer_fill(struct times_slot slot, const struct trace_times *times)
{
    size_t checked = offsetof(struct trace_times, check);
    memcpy(slot.times, times, checked);
    atomic_store_explicit(&slot.times->check, trace_check(times, checked), memory_order_release);
    if (++slot.block->filled == slot.block->capacity) {
        munmap(slot.block->chunk, slot.block->chunk->bytes);
        free(slot.block);
    }
}
