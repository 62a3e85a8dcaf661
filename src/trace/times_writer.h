/* Slots for device times. A command's record names its slot, which is filled when the command has ended,
 * so a reader finds the times without reading ahead. The caller serializes all calls. */
#pragma once

#include "trace/writer.h"

struct times_writer {
    struct times_block *block;
    uint32_t block_count;
    uint64_t written_bytes;
};

struct times_slot {
    struct times_block *block;
    struct trace_times *times;
};

/* Returns the slot's offset in the file, or 0 if there is no room. */
uint64_t times_writer_reserve(struct times_writer *times, struct trace_writer *writer, struct times_slot *slot);

void times_writer_fill(struct times_slot slot, const struct trace_times *times);
