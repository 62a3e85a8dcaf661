#include "trace/read/stream_heap.h"

void stream_heap_finish(struct stream_heap *heap)
{
    g_free(heap->turns);
}

/* Without a branch, which no processor could predict. */
static bool precedes(const struct stream_turn *a, const struct stream_turn *b)
{
    return (a->ns < b->ns) | ((a->ns == b->ns) & (a->number < b->number));
}

void stream_heap_add(struct stream_heap *heap, struct stream_reader *stream, uint64_t ns)
{
    if (heap->count == heap->capacity) {
        heap->capacity = 2 * heap->capacity + 1;
        heap->turns = g_renew(struct stream_turn, heap->turns, heap->capacity);
    }
    struct stream_turn turn = {ns, stream->number, stream};
    size_t i = heap->count++;
    for (; i > 0 && precedes(&turn, &heap->turns[(i - 1) / 2]); i = (i - 1) / 2)
        heap->turns[i] = heap->turns[(i - 1) / 2];
    heap->turns[i] = turn;
}

void stream_heap_sink_top(struct stream_heap *heap)
{
    struct stream_turn *turns = heap->turns;
    struct stream_turn turn = turns[0];
    size_t i = 0;
    for (size_t child = 1, count = heap->count; child < count; i = child, child = 2 * i + 1) {
        child += child + 1 < count && precedes(&turns[child + 1], &turns[child]);
        if (!precedes(&turns[child], &turn))
            break;
        turns[i] = turns[child];
    }
    turns[i] = turn;
}

void stream_heap_remove_top(struct stream_heap *heap)
{
    heap->turns[0] = heap->turns[--heap->count];
    stream_heap_sink_top(heap);
}
