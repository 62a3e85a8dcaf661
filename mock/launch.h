/* A launch as whatever carries it out gets it: checked, and with its arguments as they were at the enqueue. */
#pragma once

#include "mock/compile/binary.h"

struct launch_range {
    uint64_t dimensions;
    size_t offset[3], global[3], local[3];
};

/* A kernel's argument. It has no pointers, so that it can go to a helper as it is. */
struct launch_argument {
    enum param_kind kind;
    uint64_t offset; /* of memory, in the arena; of a value, in the launch's values */
    uint64_t size;   /* 0 for a NULL pointer */
    cl_image_format format;
    cl_image_desc image;
    cl_bool is_normalized;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
};

/* How a request to cltap-runner starts. After it come the kernel's name, the arguments, the values and, if the runner
 * has asked for it, the binary. */
struct launch_request {
    uint64_t arena_address, arena_bytes;
    uint64_t binary_hash;
    uint64_t timeout_ns;
    struct launch_range range;
};

/* How its reply starts. A span follows: what the kernel printed, or why it failed. */
enum launch_reply { LAUNCH_DONE, LAUNCH_NEEDS_BINARY, LAUNCH_FAILED };
