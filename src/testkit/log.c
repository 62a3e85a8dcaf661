#include "testkit/log.h"

#include "api/function_set.h"
#include "testkit/details.h"
#include "testkit/feed.h"
#include "testkit/journal.h"

enum { KEPT_BYTES = 1 << 20 };

_Static_assert(sizeof(struct log_entry) <= FEED_ENTRY_BYTES, "the log would exceed its limit");

/* In the order in which the calls returned, which is the one that names their objects. */
static struct blob entries;
static struct journal_reader entering, detailing;
static size_t turn_count, forgotten_count, detailed_count;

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

void log_restart(void)
{
    details_restart();
    if (entries.capacity > KEPT_BYTES || entries.failed)
        blob_free(&entries);
    entries.size = turn_count = forgotten_count = detailed_count = 0;
    journal_rewind(&entering);
    journal_rewind(&detailing);
    last.entry_count = SIZE_MAX;
}

void log_forget(void)
{
    forgotten_count = feed.call_count;
    last.entry_count = SIZE_MAX;
}

static struct trace_call *read_returned(struct journal_reader *reader)
{
    for (;;) {
        journal_look(reader, false);
        struct trace_call *call = journal_read(reader);
        call->is_finished = reader->mark != FEED_MARK_BEGINNING;
        if (call->is_finished)
            return call;
    }
}

static const char *kernel_of_launch(size_t position)
{
    const struct feed_turn *turns = (const struct feed_turn *)feed.turns->data;
    turn_count += turn_count < feed.turns->len && turns[turn_count].position == position;
    return turns[turn_count - 1].kernel;
}

static bool make_entries(void)
{
    if (!blob_reserve(&entries, (feed.call_count - entry_count()) * sizeof(struct log_entry)))
        return false;
    while (entry_count() < feed.call_count) {
        const struct trace_call *call = read_returned(&entering);
        struct log_entry entry = {call->seq, call->function,
                                  feed_is_launch(call) ? kernel_of_launch(entry_count()) : NULL, NULL};
        blob_add(&entries, &entry, sizeof entry);
    }
    return true;
}

const struct cltap_call *log_details(size_t position)
{
    for (; detailed_count <= position; detailed_count++) {
        struct log_entry *entry = entry_at(detailed_count);
        struct trace_call *call = read_returned(&detailing);
        details_follow(call);
        if (detailed_count >= forgotten_count)
            entry->details = details_make(call, entry->kernel);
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
    switch (feed.log) {
    case FEED_LOG_WHOLE:
        break;
    case FEED_LOG_FULL:
        return problem_set(problem, "the calls since cltap_reset() are more than the log's %d MiB", FEED_LOG_MIB);
    case FEED_LOG_OFF:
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
