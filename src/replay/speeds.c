#include "replay/speeds.h"

#include "analysis/print_call.h"

#include <inttypes.h>

struct row {
    struct kernel_times first; /* of the first round */
    GArray *rounds;            /* struct round */
    uint64_t median_ns, best_ns;
};

struct round {
    uint64_t count, ns;
};

static void free_row(void *row)
{
    g_array_unref(((struct row *)row)->rounds);
    g_free(row);
}

void speeds_init(struct speeds *speeds)
{
    *speeds = (struct speeds){g_hash_table_new(g_str_hash, g_str_equal), g_ptr_array_new_with_free_func(free_row)};
}

void speeds_finish(struct speeds *speeds)
{
    g_hash_table_unref(speeds->by_name);
    g_ptr_array_unref(speeds->rows);
}

void speeds_add(struct speeds *speeds, const struct board *board, uint64_t round)
{
    for (const struct kernel_times *each = board->kernels; each < board->kernels + board->kernel_count; each++) {
        struct row *row = g_hash_table_lookup(speeds->by_name, each->name);
        if (!row) {
            row = g_new0(struct row, 1);
            g_strlcpy(row->first.name, each->name, sizeof row->first.name);
            row->rounds = g_array_new(false, true, sizeof(struct round));
            g_hash_table_insert(speeds->by_name, row->first.name, row);
            g_ptr_array_add(speeds->rows, row);
        }
        if (round == 0) {
            row->first.launches += each->launches;
            row->first.recorded_count += each->recorded_count;
            row->first.recorded_ns += each->recorded_ns;
        }
        g_array_set_size(row->rounds, MAX(row->rounds->len, (guint)round + 1));
        g_array_index(row->rounds, struct round, round).count += each->count;
        g_array_index(row->rounds, struct round, round).ns += each->ns;
    }
}

static uint64_t mean_of(const struct round *round)
{
    return round->count ? round->ns / round->count : UINT64_MAX;
}

static int compare_rounds(const void *a, const void *b)
{
    return (mean_of(a) > mean_of(b)) - (mean_of(a) < mean_of(b));
}

static int compare_rows(const void *a, const void *b)
{
    const struct row *rows[] = {*(struct row *const *)a, *(struct row *const *)b};
    double totals[] = {(double)rows[0]->median_ns * (double)rows[0]->first.launches,
                       (double)rows[1]->median_ns * (double)rows[1]->first.launches};
    return (totals[0] < totals[1]) - (totals[0] > totals[1]);
}

static void print_time(FILE *to, uint64_t ns)
{
    struct printer printer = {0};
    if (ns == UINT64_MAX)
        print_text(&printer, "-");
    else
        print_duration(&printer, ns);
    fprintf(to, " %10.*s", (int)printer.out.size, (const char *)printer.out.bytes);
    printer_finish(&printer);
}

void speeds_print(struct speeds *speeds, FILE *to)
{
    int width = (int)strlen("kernel");
    for (guint i = 0; i < speeds->rows->len; i++) {
        struct row *row = speeds->rows->pdata[i];
        g_array_sort(row->rounds, compare_rounds);
        row->best_ns = mean_of(&g_array_index(row->rounds, struct round, 0));
        row->median_ns = mean_of(&g_array_index(row->rounds, struct round, (row->rounds->len - 1) / 2));
        width = MAX(width, (int)strlen(row->first.name));
    }
    g_ptr_array_sort(speeds->rows, compare_rows);
    if (speeds->rows->len > 0)
        fprintf(to, "\n%-*s %10s %10s %10s %10s %8s\n", width, "kernel", "launches", "recorded", "median", "best",
                "ratio");
    for (guint i = 0; i < speeds->rows->len; i++) {
        const struct row *row = speeds->rows->pdata[i];
        uint64_t recorded_ns = mean_of(&(struct round){row->first.recorded_count, row->first.recorded_ns});
        fprintf(to, "%-*s %10" PRIu64, width, row->first.name, row->first.launches);
        print_time(to, recorded_ns);
        print_time(to, row->median_ns);
        print_time(to, row->best_ns);
        if (recorded_ns && recorded_ns != UINT64_MAX && row->median_ns != UINT64_MAX)
            fprintf(to, " %8.3g\n", (double)row->median_ns / (double)recorded_ns);
        else
            fprintf(to, " %8s\n", "-");
    }
}
