#include "index/builder.h"

static guint hash_key(const void *key)
{
    return (guint)((const struct digest *)key)->low;
}

static gboolean are_equal(const void *a, const void *b)
{
    return digest_equals(*(const struct digest *)a, *(const struct digest *)b);
}

void builder_init(struct builder *builder, FILE *file)
{
    static const guint row_bytes[INDEX_TABLE_COUNT] = {[INDEX_LAUNCHES] = sizeof(struct extent),
                                                       [INDEX_KEYS] = sizeof(struct source),
                                                       [INDEX_RESULTS] = sizeof(struct index_result),
                                                       [INDEX_POINTERS] = sizeof(struct index_pointer),
                                                       [INDEX_BINARIES] = sizeof(struct index_binary),
                                                       [INDEX_PROFILES] = sizeof(struct extent),
                                                       [INDEX_FILES] = sizeof(uint64_t),
                                                       [INDEX_REMARKS] = 1,
                                                       [INDEX_DOUBTS] = sizeof(uint64_t)};
    *builder = (struct builder){.file = file, .keys = g_hash_table_new_full(hash_key, are_equal, g_free, NULL)};
    for (size_t i = 0; i < INDEX_TABLE_COUNT; i++)
        builder->tables[i] = g_array_new(false, false, row_bytes[i]);
    builder_add_bytes(builder, &(struct index_header){0}, sizeof(struct index_header));
}

struct extent builder_add_bytes(struct builder *builder, const void *bytes, size_t size)
{
    struct extent extent = {builder->size, size};
    size_t padding = -size % sizeof(uint64_t);
    fwrite(bytes, 1, size, builder->file);
    fwrite(&(uint64_t){0}, 1, padding, builder->file);
    builder->size += size + padding;
    return extent;
}

void builder_add_launch(struct builder *builder, const struct launch_record *record)
{
    if (!g_hash_table_add(builder->keys, g_memdup2(&record->key, sizeof record->key)))
        return;
    struct extent extent = builder_add_bytes(builder, record, launch_record_size(record));
    builder_add_row(builder, INDEX_KEYS, &(struct source){record->key, builder->tables[INDEX_LAUNCHES]->len});
    builder_add_row(builder, INDEX_LAUNCHES, &extent);
}

void builder_add_mixture(struct builder *builder, struct digest content, const struct part *parts, size_t count)
{
    if (!g_hash_table_add(builder->keys, g_memdup2(&content, sizeof content)))
        return;
    builder_add_row(builder, INDEX_KEYS, &(struct source){content, builder->size});
    builder_add_bytes(builder, &(uint64_t){count}, sizeof(uint64_t));
    builder_add_bytes(builder, parts, count * sizeof *parts);
}

void builder_add_binary(struct builder *builder, struct digest foreign, const void *own, size_t size)
{
    struct digest pair = {foreign.low, hash_bytes(own, size, foreign.high)};
    if (g_hash_table_add(builder->keys, g_memdup2(&pair, sizeof pair)))
        builder_add_row(builder, INDEX_BINARIES,
                        &(struct index_binary){foreign, builder_add_bytes(builder, own, size)});
}

void builder_remark(struct builder *builder, const char *format, ...)
{
    enum { ENOUGH_BYTES = 400 };
    GArray *remarks = builder->tables[INDEX_REMARKS];
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    if (remarks->len > ENOUGH_BYTES)
        return;
    if (remarks->len)
        g_array_append_vals(remarks, "; ", 2);
    g_array_append_vals(remarks, text, (guint)strlen(text));
}

bool builder_finish(struct builder *builder)
{
    /* GLib's sort is stable. */
    g_array_sort(builder->tables[INDEX_KEYS], source_compare);
    g_array_sort(builder->tables[INDEX_RESULTS], source_compare);
    g_array_sort(builder->tables[INDEX_POINTERS], source_compare);
    struct index_header header = {0};
    for (size_t i = 0; i < INDEX_TABLE_COUNT; i++) {
        g_autoptr(GArray) table = builder->tables[i];
        size_t size = (size_t)table->len * g_array_get_element_size(table);
        const char *bytes = size ? table->data : "";
        header.tables[i] = builder_add_bytes(builder, bytes, size);
        header.check = hash_bytes(bytes, size, header.check);
    }
    g_hash_table_unref(builder->keys);
    bool is_written = fseek(builder->file, 0, SEEK_SET) == 0 && fwrite(&header, sizeof header, 1, builder->file) == 1 &&
                      !ferror(builder->file);
    return fclose(builder->file) == 0 && is_written;
}
