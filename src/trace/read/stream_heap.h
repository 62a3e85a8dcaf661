/* The streams that have a call, or may have, earliest first. Ties go to the stream that was found first, so the order
 * of a process's calls is the same whatever else is read with them. */
#pragma once

#include "trace/read/stream_reader.h"

/* With its keys, since a thousand streams do not stay in the processor's caches. */
struct stream_turn {
    uint64_t ns, number;
    struct stream_reader *stream;
};

/* Starts as zeros. */
struct stream_heap {
    struct stream_turn *turns;
    size_t count, capacity;
};

void stream_heap_finish(struct stream_heap *heap);

void stream_heap_add(struct stream_heap *heap, struct stream_reader *stream, uint64_t ns);
void stream_heap_remove_top(struct stream_heap *heap);

/* After the time of the first turn has grown. */
void stream_heap_sink_top(struct stream_heap *heap);

/* The time of the turn after the first, or UINT64_MAX. */
static inline uint64_t stream_heap_next_ns(const struct stream_heap *heap)
{
    return word_min(heap->count > 1 ? heap->turns[1].ns : UINT64_MAX, heap->count > 2 ? heap->turns[2].ns : UINT64_MAX);
}
