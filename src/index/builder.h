/* Writes an index. Its heap goes to the file as it comes; its tables wait in memory to be sorted. */
#pragma once

#include "mock/recorded/index_format.h"

#include <glib.h>
#include <stdio.h>

struct builder {
    FILE *file;
    uint64_t size;
    GArray *tables[INDEX_TABLE_COUNT];
    GHashTable *keys; /* struct digest: of the launches and binaries that it has */
};

void builder_init(struct builder *builder, FILE *file);

/* Writes the tables and closes the file. Sets errno if any write has failed. */
bool builder_finish(struct builder *builder);

struct extent builder_add_bytes(struct builder *builder, const void *bytes, size_t size);

static inline void builder_add_row(struct builder *builder, enum index_table table, const void *row)
{
    g_array_append_vals(builder->tables[table], row, 1);
}

/* Each unless it has one with that key. */
void builder_add_mixture(struct builder *builder, struct digest content, const struct part *parts, size_t count);
void builder_add_launch(struct builder *builder, const struct launch_record *record);

/* Unless it has that pair. */
void builder_add_binary(struct builder *builder, struct digest foreign, const void *own, size_t size);

/* For the user to read after a failure. Only the first few are kept. */
void builder_remark(struct builder *builder, const char *format, ...) G_GNUC_PRINTF(2, 3);
