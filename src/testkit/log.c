#include "testkit/log.h"

#include "api/function_set.h"
#include "testkit/details.h"
#include "testkit/feed.h"

#include <endian.h>

enum { LIMIT_MIB = 256, KEPT_BYTES = 1 << 20 };

/* A record is a row of values: the function with these flags, the call's number, what the flags add, and the fields. A
 * value is a byte with its length, a word of that length, and with IS_MEMORY as many bytes as the word says. */
enum { IS_LAUNCH = 1, HAS_OUTCOME = 2, FLAG_BITS = 2, MOST_HEAD_VALUES = 5 };
enum { IS_MEMORY = 0x80, MOST_VALUE_BYTES = 1 + sizeof(uint64_t) };

/* In the order in which the calls returned, which is the one that names their objects. Entries are made from the
 * records when a test asks. */
static struct blob records, entries;
static size_t record_count, entered_bytes, forgotten_count, detailed_count;
static GStringChunk *kernel_names;
static const char *latest_kernel;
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
    empty(&records);
    g_clear_pointer(&kernel_names, g_string_chunk_free);
    latest_kernel = NULL;
    record_count = entered_bytes = forgotten_count = detailed_count = 0;
    last.entry_count = SIZE_MAX;
    state = WHOLE;
}

void log_switch_off(void)
{
    state = OFF;
}

void log_forget(void)
{
    forgotten_count = record_count;
    last.entry_count = SIZE_MAX;
}

static const char *launched_kernel(const struct trace_call *call)
{
    const struct api_function *function = call->function;
    if (function->kernel < 0 || function->event < 0 || call->status != CL_SUCCESS)
        return NULL;
    const struct object *kernel = trace_call_object(call, function->kernel);
    const char *name = kernel && kernel->name ? kernel->name : "?";
    if (latest_kernel && strcmp(latest_kernel, name) == 0)
        return latest_kernel;
    if (!kernel_names)
        kernel_names = g_string_chunk_new(256);
    return latest_kernel = g_string_chunk_insert_const(kernel_names, name);
}

/* No loop and no branch, which a varint would cost for each byte of a handle. */
ALWAYS_INLINE uint8_t *put_word(uint8_t *to, uint64_t word)
{
    size_t length = (size_t)(63 ^ __builtin_clzll(word | 1)) / 8 + 1;
    *to = (uint8_t)length;
    memcpy(to + 1, &(uint64_t){htole64(word)}, sizeof word);
    return to + 1 + length;
}

ALWAYS_INLINE uint8_t *put_value(uint8_t *to, struct trace_value value)
{
    uint8_t *end = put_word(to, value.word);
    if (!value.bytes)
        return end;
    *to |= IS_MEMORY;
    if (LIKELY(value.word == sizeof(uint64_t)))
        return mempcpy(end, value.bytes, sizeof(uint64_t));
    return mempcpy(end, value.bytes, value.word);
}

static struct trace_value take_value(const uint8_t **from)
{
    const uint8_t *at = *from;
    size_t length = *at & ~IS_MEMORY;
    struct trace_value value = {*at & IS_MEMORY ? at + 1 + length : NULL, le64toh(word_load(at + 1, length))};
    *from += 1 + length + (value.bytes ? value.word : 0);
    return value;
}

void log_add(const struct trace_call *call)
{
    if (state != WHOLE)
        return;
    const struct trace_value *end = call->values + call->function->field_count;
    size_t bytes = (size_t)(MOST_HEAD_VALUES + API_MAX_FIELDS) * MOST_VALUE_BYTES + call->reason.word;
    for (uint32_t rest = call->layout->memory_fields; rest; rest &= rest - 1) {
        struct trace_value value = call->values[__builtin_ctz(rest)];
        bytes += value.bytes ? value.word : 0;
    }
    if (record_count * sizeof(struct log_entry) + records.size + bytes > (size_t)LIMIT_MIB << 20 ||
        !blob_reserve(&records, bytes)) {
        state = FULL;
        return;
    }
    const char *kernel = launched_kernel(call);
    bool has_outcome = call->status != CL_SUCCESS || call->reason.bytes;
    uint8_t *to = put_word(records.bytes + records.size, call->function->id << FLAG_BITS | (kernel ? IS_LAUNCH : 0) |
                                                             (has_outcome ? HAS_OUTCOME : 0));
    to = put_word(to, call->seq);
    if (kernel)
        to = put_word(to, (uintptr_t)kernel);
    if (UNLIKELY(has_outcome))
        to = put_value(put_word(to, (uint32_t)call->status), call->reason);
    for (const struct trace_value *value = call->values; value < end; value++)
        to = put_value(to, *value);
    records.size = (size_t)(to - records.bytes);
    record_count++;
}

/* Returns where the next one starts. */
static size_t read_record(size_t offset, struct trace_call *call, const char **kernel)
{
    const uint8_t *from = records.bytes + offset;
    uint64_t head = take_value(&from).word;
    *call = (struct trace_call){.function = &api_functions[head >> FLAG_BITS],
                                .layout = feed_layout(head >> FLAG_BITS),
                                .seq = take_value(&from).word,
                                .is_finished = true};
    *kernel = head & IS_LAUNCH ? word_pointer(take_value(&from).word) : NULL;
    if (head & HAS_OUTCOME) {
        call->status = (cl_int)take_value(&from).word;
        call->reason = take_value(&from);
    }
    for (size_t i = 0; i < call->function->field_count; i++)
        call->values[i] = take_value(&from);
    return (size_t)(from - records.bytes);
}

static bool make_entries(void)
{
    if (!blob_reserve(&entries, (record_count - entry_count()) * sizeof(struct log_entry)))
        return false;
    while (entered_bytes < records.size) {
        struct trace_call call;
        struct log_entry entry = {.offset = entered_bytes};
        entered_bytes = read_record(entry.offset, &call, &entry.kernel);
        entry.seq = call.seq;
        entry.function = call.function;
        blob_add(&entries, &entry, sizeof entry);
    }
    return true;
}

const struct cltap_call *log_details(size_t position)
{
    for (; detailed_count <= position; detailed_count++) {
        struct log_entry *entry = entry_at(detailed_count);
        struct trace_call call;
        read_record(entry->offset, &call, &entry->kernel);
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
    if (!make_entries()) {
        problem_set(problem, "out of memory");
        return NULL;
    }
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
