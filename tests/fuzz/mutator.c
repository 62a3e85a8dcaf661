/* Changes a trace file where it holds something, and mends the checks that would hide the change from the parsers.
 * So an input stays a file that `cltap` opens, and a find can be shown without the harness. */
#include "harness.h"

#include "trace/format.h"

#include <glib.h>

enum { MOST_CHUNKS = 64, WINDOW_BYTES = 12, CHUNK_HEADER = sizeof(struct trace_chunk) };

static size_t below(unsigned *seed, size_t count)
{
    return count ? (size_t)rand_r(seed) % count : 0; /* NOLINT(cert-msc30-c,cert-msc50-cpp) */
}

static void change_in_place(uint8_t *bytes, size_t size, unsigned *seed)
{
    size_t at = below(seed, size);
    size_t count = word_min(1 + below(seed, WINDOW_BYTES), size - at);
    if (count > 0)
        LLVMFuzzerMutate(bytes + at, count, count);
}

/* The records around it stay as they are, so that the reader keeps in step. */
static size_t replace_number(uint8_t *bytes, size_t used, size_t room, unsigned *seed)
{
    size_t at = below(seed, used);
    while (at > 0 && bytes[at - 1] & 0x80)
        at--;
    struct cursor cursor = {bytes + at, bytes + used};
    uint64_t old = cursor_varint(&cursor);
    uint64_t power = UINT64_C(1) << below(seed, 64);
    uint64_t choices[] = {0, old + 1, old + 2, old - 1, old - 2, old * 2, old + power, power, power - 1, -power};
    uint8_t number[VARINT_MAX_BYTES];
    size_t length = (size_t)(varint_put(number, choices[below(seed, COUNT_OF(choices))]) - number);
    size_t tail = cursor_size(cursor);
    if (at + length + tail > room)
        return used;
    memmove(bytes + at + length, bytes + used - tail, tail);
    memcpy(bytes + at, number, length);
    return at + length + tail;
}

static void change_records(struct trace_chunk *chunk, size_t room, unsigned *seed)
{
    uint8_t *bytes = (uint8_t *)(chunk + 1);
    size_t used = word_min(chunk->used, room);
    size_t way = below(seed, 8);
    if (way == 0)
        used = LLVMFuzzerMutate(bytes, used, room);
    else if (way < 4)
        change_in_place(bytes, used, seed);
    else
        used = replace_number(bytes, used, room, seed);
    chunk->used = (uint32_t)used;
    chunk->seal = chunk->seal ? (uint64_t)trace_check(bytes, used) << 32 | used : 0;
}

static void change_times(struct trace_times *slots, size_t count, unsigned *seed)
{
    size_t filled = 0;
    while (filled < count - 1 && slots[filled].check)
        filled++;
    struct trace_times *slot = &slots[below(seed, filled + 1)];
    change_in_place((uint8_t *)slot, offsetof(struct trace_times, check), seed);
    slot->check = trace_check(slot, offsetof(struct trace_times, check));
}

static void change_chunk(struct trace_chunk *chunk, size_t room, unsigned *seed)
{
    if (below(seed, 32) == 0) {
        change_in_place((uint8_t *)chunk, CHUNK_HEADER, seed);
        chunk->check = trace_check(chunk, offsetof(struct trace_chunk, check));
    } else if (chunk->stream == TRACE_TIMES_STREAM) {
        change_times((struct trace_times *)(chunk + 1), room / sizeof(struct trace_times), seed);
    } else if (chunk->stream == TRACE_BLOCKS_STREAM) {
        change_in_place((uint8_t *)(chunk + 1), room, seed);
    } else {
        change_records(chunk, room, seed);
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    size_t offsets[MOST_CHUNKS];
    size_t count = 0;
    for (size_t at = TRACE_PAGE; at + TRACE_PAGE <= size && count + 4 <= MOST_CHUNKS; at += TRACE_PAGE) {
        const struct trace_chunk *chunk = (const void *)(data + at);
        for (size_t weight = chunk->used ? 4 : 1; chunk->magic == TRACE_CHUNK_MAGIC && weight > 0; weight--)
            offsets[count++] = at;
    }
    size_t way = below(&seed, 64);
    if (count == 0 || way == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    if (way == 1) {
        struct trace_header *header = (void *)data;
        change_in_place(data, offsetof(struct trace_header, command) + WINDOW_BYTES, &seed);
        header->check = trace_header_check(header);
        return size;
    }
    size_t at = offsets[below(&seed, count)];
    struct trace_chunk *chunk = (void *)(data + at);
    change_chunk(chunk, CLAMP(chunk->bytes, TRACE_PAGE, size - at) - CHUNK_HEADER, &seed);
    return size;
}
