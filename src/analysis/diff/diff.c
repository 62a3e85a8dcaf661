/* Reads both traces, and pairs their processes and threads. */
#include "analysis/diff/diff.h"

#include "analysis/diff/align.h"

static int compare_positions(const void *a, const void *b)
{
    return words_compare(&((const struct difference *)a)->position, &((const struct difference *)b)->position, 1);
}

static void keep_earliest(struct diff *diff)
{
    g_array_sort(diff->differences, compare_positions);
    if (diff->differences->len <= diff->options->limit)
        return;
    g_array_set_size(diff->differences, (guint)diff->options->limit);
    diff->cutoff = g_array_index(diff->differences, struct difference, diff->differences->len - 1).position;
}

void diff_add(struct diff *diff, struct difference difference)
{
    diff->counts[difference.kind]++;
    if (difference.position >= diff->cutoff)
        return;
    g_array_append_val(diff->differences, difference);
    if (diff->differences->len / 2 > diff->options->limit)
        keep_earliest(diff);
}

uint64_t diff_total(const struct diff *diff)
{
    uint64_t total = 0;
    for (size_t i = 0; i < DIFFERENCE_KINDS; i++)
        total += diff->counts[i];
    return total;
}

static void read_side(struct diff_side *side, const struct diff_options *options)
{
    struct trace_reader *reader = &side->reader;
    strands_init(&side->strands, reader->processes,
                 (struct strand_options){.filter = &options->filter, .joins_threads = options->ignores_threads});
    contents_init(&side->contents);
    timings_init(&side->timings);
    side->unpaired = g_ptr_array_new();
    reader->shows_hidden = !options->ignores_data;
    for (const struct trace_call *call = NULL; (call = trace_reader_next(reader));) {
        if (call->layout->is_hidden) {
            contents_add(&side->contents, call);
            continue;
        }
        strands_add(&side->strands, call, reader->origin_ns);
        if (filter_takes(&options->filter, call, reader->origin_ns)) {
            side->calls++;
            if (call->function->id < API_FUNCTION_COUNT)
                side->calls_of[call->function->id]++;
            timings_add(&side->timings, call);
        }
    }
    strands_settle(&side->strands);
    contents_settle(&side->contents);
}

enum { MOST_KEYS = 6 };

/* A thread or a process. Its keys go from the one that says the most to the one that says the least. */
struct candidate {
    void *item;
    uint64_t keys[MOST_KEYS];
    struct candidate *partner;
};

/* For each key in turn, pairs those that agree in it and are still single, in their order. */
static void pair(GArray *const sides[2], size_t key_count)
{
    for (size_t key = 0; key < key_count; key++) {
        g_autoptr(GHashTable) waiting = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_queue_free);
        for (size_t i = 0; i < sides[1]->len; i++) {
            struct candidate *b = &g_array_index(sides[1], struct candidate, i);
            if (b->partner)
                continue;
            GQueue *queue = g_hash_table_lookup(waiting, word_pointer(b->keys[key]));
            if (!queue)
                g_hash_table_insert(waiting, word_pointer(b->keys[key]), queue = g_queue_new());
            g_queue_push_tail(queue, b);
        }
        for (size_t i = 0; i < sides[0]->len; i++) {
            struct candidate *a = &g_array_index(sides[0], struct candidate, i);
            GQueue *queue = a->partner ? NULL : g_hash_table_lookup(waiting, word_pointer(a->keys[key]));
            if (queue && (a->partner = g_queue_pop_head(queue)))
                a->partner->partner = a;
        }
    }
}

/* Calls `compare` for each pair, and for each that stayed single with NULL in its partner's place. Frees the arrays. */
static void compare_pairs(struct aligner *aligner, GArray *const sides[2],
                          void (*compare)(struct aligner *aligner, void *a, void *b))
{
    for (size_t i = 0; i < sides[0]->len; i++) {
        const struct candidate *a = &g_array_index(sides[0], struct candidate, i);
        compare(aligner, a->item, a->partner ? a->partner->item : NULL);
    }
    for (size_t i = 0; i < sides[1]->len; i++) {
        const struct candidate *b = &g_array_index(sides[1], struct candidate, i);
        if (!b->partner)
            compare(aligner, NULL, b->item);
    }
    g_array_unref(sides[0]);
    g_array_unref(sides[1]);
}

static int compare_ages(const void *a_data, const void *b_data)
{
    const struct strand *a = ((const struct candidate *)a_data)->item;
    const struct strand *b = ((const struct candidate *)b_data)->item;
    return (a->age > b->age) - (a->age < b->age);
}

static GArray *list_strands(const struct strand_group *group)
{
    GArray *list = g_array_new(false, false, sizeof(struct candidate));
    for (size_t i = 0; group && i < group->strands->len; i++) {
        struct strand *strand = group->strands->pdata[i];
        /* The last lets the work of a main thread be found in another. */
        struct candidate candidate = {
            strand, {strand->shapes, strand->kinds, strand->first_shape, strand->first_kind, 0, 0}, NULL};
        for (size_t key = 0; key < MOST_KEYS; key++)
            candidate.keys[key] =
                step_mix(candidate.keys[key], key < MOST_KEYS - 1 ? strand->role : strand->role == STRAND_CALLBACKS);
        if (strand->count)
            g_array_append_val(list, candidate);
    }
    g_array_sort(list, compare_ages);
    return list;
}

static void compare_strands(struct aligner *aligner, void *a, void *b)
{
    aligner_compare(aligner, a, b);
}

static void compare_groups(struct aligner *aligner, void *a, void *b)
{
    const struct strand_group *groups[2] = {a, b};
    GArray *sides[2];
    for (size_t i = 0; i < 2; i++) {
        sides[i] = list_strands(groups[i]);
        aligner->processes[i] = groups[i] ? groups[i]->process : NULL;
        if (groups[i] && !groups[!i])
            g_ptr_array_add(aligner->diff->sides[i].unpaired, (void *)groups[i]->process);
    }
    pair(sides, MOST_KEYS);
    compare_pairs(aligner, sides, compare_strands);
}

static bool has_ranks(const struct diff_side *side)
{
    for (size_t i = 0; i < side->reader.processes->len; i++)
        if (((struct trace_process *)side->reader.processes->pdata[i])->file.header.rank)
            return true;
    return false;
}

enum { GROUP_KEYS = 3 };

static GArray *list_groups(const struct diff_side *side, bool by_rank)
{
    GArray *list = g_array_new(false, false, sizeof(struct candidate));
    for (size_t i = 0; i < side->strands.groups->len; i++) {
        struct strand_group *group = side->strands.groups->pdata[i];
        struct candidate candidate = {group, {group->shapes, g_str_hash(strand_group_program(group)), 0}, NULL};
        for (size_t key = 0; key < GROUP_KEYS; key++)
            candidate.keys[key] =
                step_mix(step_mix(0, candidate.keys[key]), by_rank ? group->process->file.header.rank : 0);
        if (group->count)
            g_array_append_val(list, candidate);
    }
    return list;
}

/* Two single processes are compared whatever their ranks. */
static bool pairs_by_rank(const struct diff *diff)
{
    const struct diff_side *a = &diff->sides[0];
    const struct diff_side *b = &diff->sides[1];
    return has_ranks(a) && has_ranks(b) && a->reader.processes->len + b->reader.processes->len > 2;
}

bool diff_run(struct diff *diff, struct problem *problem)
{
    diff->differences = g_array_new(false, false, sizeof(struct difference));
    diff->cutoff = UINT64_MAX;
    GArray *sides[2];
    for (size_t i = 0; i < 2; i++) {
        read_side(&diff->sides[i], diff->options);
        sides[i] = list_groups(&diff->sides[i], pairs_by_rank(diff));
    }
    pair(sides, GROUP_KEYS);
    struct aligner aligner;
    aligner_init(&aligner, diff);
    compare_pairs(&aligner, sides, compare_groups);
    aligner_finish(&aligner);
    keep_earliest(diff);
    return spool_check(&diff->sides[0].strands.spool, problem) && spool_check(&diff->sides[1].strands.spool, problem);
}

void diff_finish(struct diff *diff)
{
    for (struct diff_side *side = diff->sides; side < diff->sides + 2; side++) {
        strands_finish(&side->strands);
        contents_finish(&side->contents);
        timings_finish(&side->timings);
        g_ptr_array_unref(side->unpaired);
    }
    g_array_unref(diff->differences);
}
