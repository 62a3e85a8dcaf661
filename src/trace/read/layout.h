/* A trace's definition of a function, matched with our description of it. */
#pragma once

#include "trace/value.h"

#include <glib.h>

/* Where a field goes that only the trace knows. */
enum { LAYOUT_SPARE_VALUE = TRACE_MAX_FIELDS };

struct layout_field {
    uint16_t offset; /* in bytes, among a call's values */
    bool is_memory;
};

enum { LAYOUT_END = UINT16_MAX };

struct layout_part {
    size_t count;
    struct layout_field fields[TRACE_MAX_FIELDS + 1]; /* after the last, the offset is LAYOUT_END */
};

struct layout {
    /* Ours; or, for a function that only a later cltap describes, one made from the definition, whose id is
     * API_FUNCTION_COUNT. */
    const struct api_function *function;
    size_t number; /* from 0, for tables with a row for each layout */
    bool is_hidden;
    bool is_partial;      /* the trace lacks some of our fields */
    bool changes_objects; /* it can make, describe, retain, release or free some */
    int8_t callback_step; /* 1 if it asks for a callback about its first parameter; -1 if it is one */
    struct layout_part entry, exit;
    /* A bit for each of our fields. The last two hold new handles, and others. */
    uint32_t exit_fields, memory_fields, created_fields, mentioned_fields;
};

/* For calls that come from no trace. It has no parts. */
void layout_init(struct layout *layout, const struct api_function *function);

struct layouts {
    GHashTable *by_definition;
    GStringChunk *names;
};

void layouts_init(struct layouts *layouts);
void layouts_finish(struct layouts *layouts);

/* NULL if the definition is malformed. */
const struct layout *layouts_find(struct layouts *layouts, struct trace_value definition);

/* A copy that needs no escaping in any output: other characters than those of C's names and types become
 * question marks. */
char *layout_plain_name(struct trace_value name);

/* Frees the name, and puts such a copy in its place. */
void layout_replace_name(char **name, struct trace_value text);
