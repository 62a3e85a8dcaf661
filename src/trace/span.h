/* Rows of bytes in a program's memory, which every transfer comes down to. */
#pragma once

#include "trace/value.h"

struct span {
    uint64_t address;
    uint64_t region[3]; /* bytes in a row, rows, slices */
    uint64_t pitch[2];  /* of a row and of a slice */
};

/* No process has more memory. */
#define SPAN_LIMIT (UINT64_C(1) << 47)

static inline struct span span_linear(uint64_t address, uint64_t bytes)
{
    return (struct span){address, {bytes, 1, 1}, {bytes, bytes}};
}

/* Whether it has bytes, its rows follow one another without overlapping, and it is shorter than SPAN_LIMIT. The
 * functions below need that. */
bool span_is_sound(const struct span *span);

/* Without the gaps. */
static inline uint64_t span_bytes(const struct span *span)
{
    return span->region[0] * span->region[1] * span->region[2];
}

/* From its first byte to the end of its last. */
static inline uint64_t span_extent(const struct span *span)
{
    return (span->region[2] - 1) * span->pitch[1] + (span->region[1] - 1) * span->pitch[0] + span->region[0];
}

/* Its rows; or 1 if it has no gaps. */
static inline uint64_t span_runs(const struct span *span)
{
    return span_extent(span) == span_bytes(span) ? 1 : span->region[1] * span->region[2];
}

/* Whether they share a byte. Takes a step for each run of the one that has fewer. */
bool span_overlaps(const struct span *a, const struct span *b);

/* The address of the byte that is at `offset` once the gaps are left out. */
uint64_t span_address(const struct span *span, uint64_t offset);

/* How many of the bytes from there on come before the next gap. */
size_t span_run_bytes(const struct span *span, uint64_t offset, size_t bytes);

/* These two are for a span of this process, and count `offset` and `bytes` without the gaps. The first returns the
 * bytes where they lie if no gap is among them, and else copies them to `spare`. */
const uint8_t *span_gather(const struct span *span, uint64_t offset, size_t bytes, uint8_t *spare);
void span_scatter(const struct span *span, uint64_t offset, size_t bytes, const uint8_t *from);

/* An origin or a region. Returns false if the value is none. */
bool span_take_triple(struct trace_value value, size_t triple[3]);

/* What the rows of an image depend on. */
struct image_kind {
    cl_mem_object_type type;
    uint64_t element_bytes;
};

/* The host memory that a read, a write, a map or a creation names; not for SVM commands. `values` has one for each of
 * the function's fields. `image` matters only if the call has or makes one; a creation tells the type itself. Returns
 * false if the arguments give no sound span. */
bool span_of_call(const struct api_function *function, const struct trace_value *values, struct image_kind image,
                  struct span *span);

/* The descriptor of the image that a call makes, whichever function it is. Returns false if there is none. */
bool span_image_desc(const struct api_function *function, const struct trace_value *values, cl_image_desc *desc);

/* All of an image, as the region of a transfer. */
void span_image_region(const cl_image_desc *desc, size_t region[3]);
