/* What a function and its parameters mean to a replay. */
#pragma once

#include "trace/side.h"

struct roles {
    const char *refusal; /* why it cannot be replayed, or NULL */
    bool is_known;
    bool is_ignored, is_query;
    bool is_usm, is_fine_grained, is_device_only; /* of what it allocates */
    struct side source, target;
    int8_t mapped, il, options, flags, map_flags, events;
};

const struct roles *roles_of(const struct api_function *function);
