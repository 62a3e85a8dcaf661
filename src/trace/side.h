/* Where a transfer lies in device memory. span.h has its host's end. */
#pragma once

#include "trace/span.h"

/* One end of a transfer, in a memory object or an allocation. Positions of parameters, or -1. */
struct side {
    int8_t memory, offset, origin, pitch; /* the slice's pitch is next */
};

/* Slow; keep the result. */
void sides_of(const struct api_function *function, struct side *source, struct side *target);

/* The bytes at one end, from the start of its object; for an allocation, from the pointer. `image` and `layout`
 * describe the object, and `element_bytes` is that of the call's image, if any. Returns false if the arguments cannot
 * be read. The span may be empty or unsound. */
bool side_span(const struct api_function *function, const struct trace_value *values, const struct side *side,
               struct image_kind image, const struct span *layout, uint64_t element_bytes, struct span *span);

/* The rows of a whole image. Only one that lies in another object has the pitch of its descriptor. */
struct span side_image_layout(const cl_image_desc *desc, uint64_t element_bytes, bool is_within);
