#include "analysis/diff/timings.h"

#include "analysis/summary.h"

enum { ENOUGH_SAMPLES = 5, LEAST_STEP_NS = 10000, LEAST_LOSS_NS = 2000000, LEAST_LONE_STEP_NS = 20000000 };

struct timing {
    char *name;
    struct histogram times;
};

static void free_timing(void *data)
{
    struct timing *timing = data;
    histogram_finish(&timing->times);
    g_free(timing->name);
    g_free(timing);
}

void timings_init(struct timings *timings)
{
    timings->kernels = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_timing);
    timings->transfers = g_hash_table_new_full(NULL, NULL, NULL, free_timing);
}

void timings_finish(struct timings *timings)
{
    g_hash_table_unref(timings->kernels);
    g_hash_table_unref(timings->transfers);
}

static struct timing *kernel_timing(struct timings *timings, const char *name)
{
    struct timing *timing = g_hash_table_lookup(timings->kernels, name);
    if (!timing) {
        timing = g_new0(struct timing, 1);
        timing->name = g_strdup(name);
        g_hash_table_insert(timings->kernels, timing->name, timing);
    }
    return timing;
}

/* Sizes are rounded up to a power of two, so that small transfers do not hide large ones. */
static struct timing *transfer_timing(struct timings *timings, enum api_moves moves, uint64_t bytes)
{
    unsigned bits = bytes < 2 ? 0 : MIN(g_bit_storage(bytes - 1), 63);
    void *key = word_pointer((uint64_t)bits * API_MOVES_COUNT + moves);
    struct timing *timing = g_hash_table_lookup(timings->transfers, key);
    if (!timing) {
        static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
        timing = g_new0(struct timing, 1);
        timing->name =
            g_strdup_printf("%s of up to %u %s", summary_transfer_name(moves), 1U << bits % 10, units[bits / 10]);
        g_hash_table_insert(timings->transfers, key, timing);
    }
    return timing;
}

void timings_add(struct timings *timings, const struct trace_call *call)
{
    struct trace_times times;
    if (!trace_call_times(call, &times) || times.status != CL_COMPLETE || !times.end_ns)
        return;
    const struct object *kernel = trace_call_object(call, call->function->kernel);
    enum api_moves moves = call->function->moves;
    struct timing *timing = kernel && kernel->name ? kernel_timing(timings, kernel->name)
                            : moves                ? transfer_timing(timings, moves, trace_call_bytes(call))
                                                   : NULL;
    if (timing)
        histogram_add(&timing->times, times.end_ns - times.start_ns);
}

static bool exceeds(uint64_t after_ns, uint64_t before_ns, double factor)
{
    return (double)after_ns >= factor * (double)before_ns;
}

/* A busy machine makes some commands far slower and none faster, so the fastest ones must have become slower too. */
bool timings_is_slower(const struct histogram *before, const struct histogram *after)
{
    uint64_t before_ns = histogram_percentile(before, 50);
    uint64_t after_ns = histogram_percentile(after, 50);
    if (after_ns < before_ns + LEAST_STEP_NS || (double)(after_ns - before_ns) * (double)after->count < LEAST_LOSS_NS)
        return false;
    if (word_min(before->count, after->count) < ENOUGH_SAMPLES)
        return exceeds(after->least, before->most, 2) && after->least - before->most >= LEAST_LONE_STEP_NS;
    /* Either the times lie apart, or they are spread wide, as those of launches of several sizes are, and all have
     * grown. */
    return exceeds(after->least, histogram_percentile(before, 75), 1.25) ||
           (exceeds(after->least, before->least, 2) &&
            exceeds(histogram_percentile(after, 25), histogram_percentile(before, 25), 2) &&
            exceeds(after_ns, before_ns, 2));
}

static void compare_tables(GHashTable *before, GHashTable *after, bool are_kernels, GArray *slowdowns)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, after);
    for (void *key = NULL, *value = NULL; g_hash_table_iter_next(&each, &key, &value);) {
        const struct timing *a = g_hash_table_lookup(before, key);
        const struct timing *b = value;
        if (!a || !timings_is_slower(&a->times, &b->times))
            continue;
        struct slowdown slowdown = {b->name,
                                    are_kernels,
                                    {a->times.count, b->times.count},
                                    {histogram_percentile(&a->times, 50), histogram_percentile(&b->times, 50)},
                                    0};
        slowdown.lost_ns = (slowdown.median_ns[1] - slowdown.median_ns[0]) * b->times.count;
        g_array_append_val(slowdowns, slowdown);
    }
}

static int compare_losses(const void *a, const void *b)
{
    return words_compare(&((const struct slowdown *)b)->lost_ns, &((const struct slowdown *)a)->lost_ns, 1);
}

GArray *timings_compare(const struct timings *before, const struct timings *after)
{
    GArray *slowdowns = g_array_new(false, false, sizeof(struct slowdown));
    compare_tables(before->kernels, after->kernels, true, slowdowns);
    compare_tables(before->transfers, after->transfers, false, slowdowns);
    g_array_sort(slowdowns, compare_losses);
    return slowdowns;
}
