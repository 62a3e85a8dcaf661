#include "mock/pattern.h"

#include "mock/kernel.h"

#include <stdlib.h>

enum { CHUNK_BYTES = 64 << 10, END_BYTES = 8 << 20 };

struct pattern {
    size_t pending_chunks;
    bool is_done[];
};

size_t pattern_pending_count;

bool pattern_begin(struct mem *mem)
{
    size_t chunks = (mem->size + CHUNK_BYTES - 1) / CHUNK_BYTES;
    if (!(mem->pattern = calloc(1, sizeof *mem->pattern + chunks)))
        return false;
    mem->pattern->pending_chunks = chunks;
    pattern_pending_count++;
    return true;
}

void pattern_end(struct mem *mem)
{
    pattern_pending_count -= mem->pattern != NULL;
    free(mem->pattern);
    mem->pattern = NULL;
}

/* A chunk that is done is never written again: it may hold the program's data. */
static void settle(struct mem *root, const uint8_t *start, size_t bytes, bool writes)
{
    size_t offset = (size_t)(start - root->bytes);
    for (size_t i = offset / CHUNK_BYTES; root->pattern && bytes && i * CHUNK_BYTES < offset + bytes; i++) {
        if (root->pattern->is_done[i])
            continue;
        if (writes)
            memset(root->bytes + i * CHUNK_BYTES, PATTERN_BYTE, word_min(CHUNK_BYTES, root->size - i * CHUNK_BYTES));
        root->pattern->is_done[i] = true;
        if (--root->pattern->pending_chunks == 0)
            pattern_end(root);
    }
}

void pattern_touch(struct box box, const size_t region[3])
{
    struct mem *root = box.mem ? mem_root(box.mem) : NULL;
    for (size_t z = 0; root && root->pattern && z < region[2]; z++)
        for (size_t y = 0; y < region[1]; y++)
            settle(root, box.start + y * box.pitch[0] + z * box.pitch[1], region[0], true);
}

void pattern_expose(struct mem *mem, uint8_t *start, size_t bytes)
{
    size_t end_bytes = word_min(bytes, END_BYTES);
    if (!mem) {
        memset(start, PATTERN_BYTE, end_bytes);
        memset(start + bytes - end_bytes, PATTERN_BYTE, end_bytes);
        return;
    }
    settle(mem_root(mem), start, end_bytes, true);
    settle(mem_root(mem), start + bytes - end_bytes, end_bytes, true);
    settle(mem_root(mem), start, bytes, false);
}

void pattern_expose_arguments(const struct kernel *kernel)
{
    for (size_t i = 0; i < kernel->signature->param_count; i++) {
        struct mem *mem = object_find(kernel->arguments[i].pointer, API_TYPE_MEM);
        if (mem)
            pattern_expose(mem, mem->bytes, mem->size);
    }
}
