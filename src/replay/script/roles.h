/* What a function and its parameters mean to a replay. */
#pragma once

#include "api/api.h"

/* One end of a transfer, in a memory object or an allocation. Positions of parameters, or -1. */
struct side {
    int8_t memory, offset, origin, pitch; /* the slice's pitch is next */
};

struct roles {
    bool is_known;
    bool is_ignored, is_query;
    const char *refusal;                          /* why it cannot be replayed, or NULL */
    bool is_usm, is_fine_grained, is_device_only; /* of what it allocates */
    struct side source, target;
    int8_t mapped, il, options, flags, map_flags, events;
};

const struct roles *roles_of(const struct api_function *function);
