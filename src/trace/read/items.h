/* Takes arrays, structures, records and property lists apart. */
#pragma once

#include "trace/value.h"

struct item {
    const struct api_type *type; /* valid until the next item */
    struct trace_value value;
    const char *name; /* of a member or a known key; else NULL */
    uint64_t key;     /* in a property list */
};

struct items {
    const struct api_type *type;
    struct cursor rest;
    size_t index;
    struct api_type inner_list;
};

static inline struct items items_of(const struct api_type *type, struct trace_value value)
{
    return (struct items){.type = type, .rest = trace_value_open(value)};
}

/* A value of any other kind has no items. */
bool items_next(struct items *items, struct item *item);
