/* What a function and its parameters mean to a replay. */
#pragma once

#include "trace/side.h"

/* The usual kinds of fields, which have a short way through translation. */
enum __attribute__((packed)) shape {
    SHAPE_OTHER,
    SHAPE_NUMBER,
    SHAPE_HANDLE,
    SHAPE_ARGUMENT,
    SHAPE_LIST,
    SHAPE_OUTPUT,
    SHAPE_NONE
};

struct roles {
    const char *refusal; /* why it cannot be replayed, or NULL */
    bool is_known;
    bool is_ignored, is_query;
    bool is_usm, is_fine_grained, is_device_only; /* of what it allocates */
    struct side source, target;
    int8_t mapped, il, options, flags, map_flags, events, lengths;
    bool is_simple;       /* it sets a kernel's argument, or counts a reference */
    bool concerns_memory; /* it may make, move, map or unmap some */
    enum shape shapes[API_MAX_FIELDS];
};

void roles_describe(const struct api_function *function, struct roles *roles);

static inline const struct roles *roles_of(const struct api_function *function)
{
    extern struct roles roles_known[API_FUNCTION_COUNT + 1];
    struct roles *roles = &roles_known[function->id];
    if (UNLIKELY(!roles->is_known))
        roles_describe(function, roles);
    return roles;
}
