/* Maps of buffers and images. */
#pragma once

#include "mock/box.h"

struct mapping {
    struct box device, host; /* under --strict, the second has a held copy; else they are the same */
    size_t region[3];
    cl_map_flags flags;
};

/* The rest of a map, once its box is known. `region` is in bytes, rows and slices. */
cl_int map_enqueue(struct queue *queue, cl_command_type type, struct order order, bool blocks, cl_map_flags flags,
                   struct box box, const size_t region[3], void **result);

void map_forget_all(struct mem *mem);
