/* Copies and fills of three-dimensional boxes of bytes, which every transfer comes down to. */
#pragma once

#include "mock/mem.h"

/* One side of a transfer. */
struct box {
    uint8_t *start;
    size_t pitch[2]; /* of a row and of a slice */
    struct mem *mem; /* NULL for the host's memory */
};

enum { BOX_LONGEST_PATTERN = 128 };

static inline uint8_t *box_row(struct box box, size_t y, size_t z)
{
    return box.start + y * box.pitch[0] + z * box.pitch[1];
}

/* From the first byte to the end of the last. `region` is in bytes, rows and slices. */
static inline size_t box_extent(struct box box, const size_t region[3])
{
    return region[0] + (region[1] - 1) * box.pitch[0] + (region[2] - 1) * box.pitch[1];
}

void box_copy(struct box to, struct box from, const size_t region[3]);
bool box_overlaps(struct box a, struct box b, const size_t region[3]);

cl_int box_enqueue_copy(struct queue *queue, cl_command_type type, struct order order, bool blocks, struct box to,
                        struct box from, const size_t region[3]);
cl_int box_enqueue_fill(struct queue *queue, cl_command_type type, struct order order, struct box to,
                        const size_t region[3], const void *pattern, size_t pattern_bytes);

/* The rules that clEnqueueFillBuffer and clEnqueueSVMMemFill share. `start` is an offset or an address. */
cl_int box_check_pattern(const void *pattern, size_t pattern_bytes, size_t start, size_t bytes);

/* Checks the pitches that the program gave for a box, and replaces zeros. */
cl_int box_take_pitches(size_t pitch[2], size_t row_pitch, size_t slice_pitch, const size_t region[3], cl_int status);
