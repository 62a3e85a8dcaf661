/* The sources of programs, and what has been worked out from them. */
#include "analysis/rules/kernel_source.h"

#include "base/hash.h"
#include "trace/read/items.h"

enum { RECENT_COUNT = 16, LONGEST_RECENT = 1 << 20 };

struct kernel_source {
    size_t references;
    uint64_t hash;
    GString *text;
    struct kernel_scan *scan; /* or NULL */
    GHashTable *kernels;      /* interned name to GArray, or to NULL */
};

/* Each test of a suite, and each rank of a job, builds the same few again. */
static struct kernel_source *recent[RECENT_COUNT];

static GString *join_strings(const struct trace_call *call)
{
    int strings = api_find_param(call->function, API_TYPE_STRING_ARRAY);
    GString *text = g_string_sized_new(call->values[strings].bytes ? call->values[strings].word : 0);
    struct items items = items_of(call->function->fields[strings].type, call->values[strings]);
    for (struct item item; items_next(&items, &item);)
        if (item.value.bytes)
            g_string_append_len(text, (const char *)item.value.bytes,
                                (gssize)strnlen((const char *)item.value.bytes, item.value.word));
    return text;
}

struct kernel_source *kernel_source_new(const struct trace_call *call)
{
    GString *text = join_strings(call);
    uint64_t hash = hash_bytes(text->str, text->len, 0);
    struct kernel_source **slot = &recent[hash % RECENT_COUNT];
    if (*slot && (*slot)->hash == hash) {
        g_string_free(text, true);
        return kernel_source_ref(*slot);
    }
    struct kernel_source *source = g_new(struct kernel_source, 1);
    *source = (struct kernel_source){.references = 1, .hash = hash, .text = text};
    if (text->len <= LONGEST_RECENT) {
        kernel_source_unref(*slot);
        *slot = kernel_source_ref(source);
    }
    return source;
}

struct kernel_source *kernel_source_ref(struct kernel_source *source)
{
    if (source)
        source->references++;
    return source;
}

void kernel_source_unref(struct kernel_source *source)
{
    if (!source || --source->references > 0)
        return;
    g_clear_pointer(&source->scan, kernel_scan_free);
    g_clear_pointer(&source->kernels, g_hash_table_unref);
    g_string_free(source->text, true);
    g_free(source);
}

uint64_t kernel_source_hash(const struct kernel_source *source)
{
    return source->hash;
}

static void free_params(void *params)
{
    if (params)
        g_array_unref(params);
}

const GArray *kernel_source_params(struct kernel_source *source, const char *name)
{
    if (!source || !name)
        return NULL;
    if (!source->scan) {
        source->scan = kernel_scan_new(source->text->str);
        source->kernels = g_hash_table_new_full(NULL, NULL, NULL, free_params);
    }
    void *params = NULL;
    if (!g_hash_table_lookup_extended(source->kernels, name, NULL, &params)) {
        params = kernel_scan_params(source->scan, name);
        g_hash_table_insert(source->kernels, (void *)name, params);
    }
    return params;
}
