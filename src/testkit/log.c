#include "testkit/log.h"

#include "api/function_set.h"
#include "testkit/details.h"
#include "testkit/feed.h"

enum { LIMIT_MIB = 256, KEPT_BYTES = 1 << 20 };

/* In the order in which the calls returned, which is the one that names their objects. */
static struct blob entries, values;
static size_t forgotten_count, detailed_count;
static GStringChunk *kernel_names;
static enum { WHOLE, FULL, OFF } state;

/* Tests ask for one choice many times in a row. */
static struct {
    GArray *positions;
    char *text;
    bool is_launches;
    size_t entry_count; /* SIZE_MAX if it is stale */
} last;

static size_t entry_count(void)
{
    return entries.size / sizeof(struct log_entry);
}

static struct log_entry *entry_at(size_t position)
{
    return (struct log_entry *)entries.bytes + position;
}

const struct log_entry *log_entry(size_t position)
{
    return entry_at(position);
}

static void empty(struct blob *blob)
{
    if (blob->capacity > KEPT_BYTES || blob->failed)
        blob_free(blob);
    blob->size = 0;
}

void log_restart(void)
{
    details_restart();
    empty(&entries);
    empty(&values);
    g_clear_pointer(&kernel_names, g_string_chunk_free);
    forgotten_count = detailed_count = 0;
    last.entry_count = SIZE_MAX;
    state = WHOLE;
}

void log_switch_off(void)
{
    state = OFF;
}

void log_forget(void)
{
    forgotten_count = entry_count();
    last.entry_count = SIZE_MAX;
}

static const char *launched_kernel(const struct trace_call *call)
{
    const struct api_function *function = call->function;
    if (function->kernel < 0 || function->event < 0 || call->status != CL_SUCCESS)
        return NULL;
    const struct object *kernel = trace_call_object(call, function->kernel);
    if (!kernel_names)
        kernel_names = g_string_chunk_new(256);
    return g_string_chunk_insert_const(kernel_names, kernel && kernel->name ? kernel->name : "?");
}

ALWAYS_INLINE uint8_t *put_value(uint8_t *to, struct trace_value value)
{
    to = trace_value_put_head(to, value);
    return value.bytes ? mempcpy(to, value.bytes, value.word) : to;
}

void log_add(const struct trace_call *call)
{
    if (state != WHOLE)
        return;
    size_t count = call->function->field_count;
    size_t bytes = (count + 2) * TRACE_VALUE_OVERHEAD + call->reason.word;
    for (size_t i = 0; i < count; i++)
        bytes += call->values[i].bytes ? call->values[i].word : 0;
    if (entries.size + values.size + bytes > (size_t)LIMIT_MIB << 20 || !blob_reserve(&values, bytes) ||
        !blob_reserve(&entries, sizeof(struct log_entry))) {
        state = FULL;
        return;
    }
    *entry_at(entry_count()) = (struct log_entry){call->seq, call->function, launched_kernel(call), values.size, NULL};
    entries.size += sizeof(struct log_entry);
    uint8_t *to = varint_put(values.bytes + values.size, (uint32_t)call->status);
    to = put_value(to, call->reason);
    for (size_t i = 0; i < count; i++)
        to = put_value(to, call->values[i]);
    values.size = (size_t)(to - values.bytes);
}

const struct cltap_call *log_details(size_t position)
{
    for (; detailed_count <= position; detailed_count++) {
        struct log_entry *entry = entry_at(detailed_count);
        struct cursor cursor = {values.bytes + entry->offset, values.bytes + values.size};
        cl_int status = (cl_int)cursor_varint(&cursor);
        struct trace_call call = {.function = entry->function,
                                  .layout = feed_layout(entry->function->id),
                                  .seq = entry->seq,
                                  .is_finished = true,
                                  .status = status,
                                  .reason = trace_value_take(&cursor)};
        for (size_t i = 0; i < entry->function->field_count; i++)
            call.values[i] = trace_value_take(&cursor);
        details_follow(&call);
        if (detailed_count >= forgotten_count)
            entry->details = details_make(&call, entry->kernel);
    }
    return entry_at(position)->details;
}

/* Matching a pattern against every function takes longer than a whole test, so the sets outlast resets. */
static const struct function_set *find_set(const char *text, struct problem *problem)
{
    static GHashTable *sets;
    if (!sets)
        sets = g_hash_table_new(g_str_hash, g_str_equal);
    struct function_set *set = g_hash_table_lookup(sets, text);
    if (set)
        return set;
    struct function_set chosen;
    if (!text[strspn(text, ", \t\r\n")]) {
        problem_set(problem, "no function is named; NULL stands for all");
        return NULL;
    }
    if (!function_set_choose(&chosen, text, NULL, problem))
        return NULL;
    set = g_memdup2(&chosen, sizeof chosen);
    g_hash_table_insert(sets, g_strdup(text), set);
    return set;
}

static int compare_beginnings(const void *a, const void *b)
{
    uint64_t a_seq = entry_at(*(const size_t *)a)->seq;
    uint64_t b_seq = entry_at(*(const size_t *)b)->seq;
    return (a_seq > b_seq) - (a_seq < b_seq);
}

static bool check_state(struct problem *problem)
{
    switch (state) {
    case WHOLE:
        break;
    case FULL:
        return problem_set(problem, "the calls since cltap_reset() are more than the log's %d MiB", LIMIT_MIB);
    case OFF:
        return problem_set(problem, "the log has been switched off until cltap_reset()");
    }
    return true;
}

const GArray *log_choose(struct log_choice choice, struct problem *problem)
{
    const struct function_set *set = NULL;
    if (!check_state(problem) || (choice.text && !choice.is_launches && !(set = find_set(choice.text, problem))))
        return NULL;
    if (last.entry_count == entry_count() && last.is_launches == choice.is_launches &&
        g_strcmp0(last.text, choice.text) == 0)
        return last.positions;
    if (!last.positions)
        last.positions = g_array_new(false, false, sizeof(size_t));
    g_array_set_size(last.positions, 0);
    for (size_t i = forgotten_count; i < entry_count(); i++) {
        const struct log_entry *entry = entry_at(i);
        if (choice.is_launches ? entry->kernel && (!choice.text || strcmp(entry->kernel, choice.text) == 0)
                               : !set || set->has[entry->function->id])
            g_array_append_val(last.positions, i);
    }
    g_array_sort(last.positions, compare_beginnings);
    g_free(last.text);
    last.text = g_strdup(choice.text);
    last.is_launches = choice.is_launches;
    last.entry_count = entry_count();
    return last.positions;
}
