#include "analysis/summary.h"

#include "analysis/printer.h"

#include <inttypes.h>

enum { NAME_WIDTH = 24, LISTED_PROCESSES = 10 };

static void put_duration(FILE *out, int width, uint64_t ns)
{
    struct printer printer = {0};
    print_duration(&printer, ns);
    fprintf(out, "%*.*s", width, (int)printer.out.size, (const char *)printer.out.bytes);
    blob_free(&printer.out);
}

static void put_size(FILE *out, int width, uint64_t bytes)
{
    g_autofree char *size = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_auto(GStrv) parts = g_strsplit(size, "\xc2\xa0", 2); /* GLib's no-break space would upset the columns */
    g_autofree char *plain = g_strjoinv(" ", parts);
    fprintf(out, "%*s", width, plain);
}

static void put_times(FILE *out, const struct histogram *times)
{
    uint64_t columns[] = {times->total,
                          histogram_mean(times),
                          histogram_percentile(times, 50),
                          histogram_percentile(times, 90),
                          histogram_percentile(times, 99),
                          times->most};
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        if (times->count)
            put_duration(out, 9, columns[i]);
        else
            fprintf(out, "%9s", "-");
    }
}

/* Takes the list. */
static void put_rows(FILE *out, GList *rows, bool are_kernels)
{
    int width = NAME_WIDTH;
    for (const GList *each = rows; each; each = each->next)
        width = MAX(width, (int)strlen(((struct summary_row *)each->data)->name));
    if (rows)
        fprintf(out, "\n%-*s%10s%8s%9s%9s%9s%9s%9s%9s%s\n", width,
                are_kernels ? "kernel (device time)" : "function (host time)", "count", "errors", "total", "mean",
                "p50", "p90", "p99", "max", are_kernels ? "" : "   device");
    for (const GList *each = rows; each; each = each->next) {
        const struct summary_row *row = each->data;
        fprintf(out, "%-*s%10" PRIu64 "%8" PRIu64, width, row->name, row->count, row->errors);
        put_times(out, are_kernels ? &row->device : &row->host);
        if (!are_kernels && row->device.count)
            put_duration(out, 9, row->device.total);
        if (are_kernels && row->device.count && row->device.count < row->count - row->errors)
            fprintf(out, "  (%" PRIu64 " timed)", row->device.count);
        fputc('\n', out);
    }
    g_list_free(rows);
}

static void put_transfers(FILE *out, const struct summary *summary)
{
    bool has_heading = false;
    for (enum api_moves moves = API_MOVES_WRITE; moves < API_MOVES_COUNT; moves++) {
        const struct summary_transfers *row = &summary->transfers[moves];
        if (!row->count)
            continue;
        if (!has_heading)
            fprintf(out, "\n%-*s%10s%12s%9s%14s\n", NAME_WIDTH, "transfer", "count", "bytes", "time", "bandwidth");
        has_heading = true;
        fprintf(out, "%-*s%10" PRIu64, NAME_WIDTH, summary_transfer_name(moves), row->count);
        put_size(out, 12, row->bytes);
        if (row->timed_ns) {
            put_duration(out, 9, row->timed_ns);
            put_size(out, 12, (uint64_t)MIN(1e9 * (double)row->timed_bytes / (double)row->timed_ns, 0x1p63));
            fputs("/s", out);
        }
        fputc('\n', out);
    }
}

static void put_errors(FILE *out, const struct summary *summary)
{
    g_autoptr(GList) errors = summary_sorted_errors(summary);
    fputs(errors ? "\nerrors\n" : "\nno errors\n", out);
    for (const GList *each = errors; each; each = each->next) {
        const struct summary_error *error = each->data;
        g_autofree char *status = summary_status_name(error->status);
        fprintf(out, "%10" PRIu64 "  %s = %s%s, first in call %" PRIu64 "\n", error->count, error->function, status,
                error->is_on_device ? " on the device" : "", error->first_seq);
    }
    if (summary->unfinished)
        fprintf(out, "calls that never returned: %" PRIu64 " (dump --failed shows them)\n", summary->unfinished);
}

static void put_part(FILE *out, const char *before, uint64_t ns, const char *after)
{
    fputs(before, out);
    put_duration(out, 0, ns);
    fputs(after, out);
}

static void put_overview(FILE *out, const struct summary *summary, uint64_t span_ns)
{
    enum { NOTABLE_PART = 20 };
    uint64_t parts_ns[SUMMARY_PARTS];
    summary_host_times(summary, parts_ns);
    put_part(out, "host time: ", parts_ns[SUMMARY_WAITING], " waiting for the device, ");
    put_part(out, "", parts_ns[SUMMARY_BUILDING], " building, ");
    put_part(out, "", parts_ns[SUMMARY_CALLING], " in other calls\n");
    if (!summary->device_end_ns)
        return;
    uint64_t kernels_ns = 0;
    uint64_t transfers_ns = 0;
    g_autoptr(GList) kernels = g_hash_table_get_values(summary->kernels);
    for (const GList *each = kernels; each; each = each->next)
        kernels_ns += ((const struct summary_row *)each->data)->device.total;
    for (size_t i = 0; i < API_MOVES_COUNT; i++)
        transfers_ns += summary->transfers[i].timed_ns;
    put_part(out, "device time: ", kernels_ns, " in kernels, ");
    put_part(out, "", transfers_ns, " in transfers");
    if (summary->first_launch_ns > span_ns / NOTABLE_PART)
        put_part(out, "; idle for ", summary->first_launch_ns, " before first launches, when some drivers compile");
    fputc('\n', out);
}

static void put_processes(FILE *out, const struct trace_reader *reader)
{
    g_autoptr(GPtrArray) processes = summary_sorted_processes(reader);
    size_t count = processes->len;
    for (size_t i = 0; i < count && i < LISTED_PROCESSES; i++) {
        const struct trace_file *file = &((struct trace_process *)processes->pdata[i])->file;
        const struct trace_header *header = &file->header;
        g_autofree char *name = summary_process_name(file);
        g_autofree char *command = summary_command_line(header);
        g_autofree char *escaped = g_strescape(command, "\"");
        fprintf(out, "%s: %.100s%s%s\n", name, escaped, strlen(escaped) > 100 ? "..." : "",
                header->stop_ns ? " (recording stopped early)" : "");
    }
    if (count > LISTED_PROCESSES)
        fprintf(out, "and %zu more processes\n", count - LISTED_PROCESSES);
}

bool summary_print_text(const struct summary *summary, const struct trace_reader *reader, FILE *out)
{
    put_processes(out, reader);
    for (size_t i = 0; i < summary->devices->len; i++)
        fprintf(out, "device: %s\n", (const char *)summary->devices->pdata[i]);
    fprintf(out, "%" PRIu64 " calls in ", summary->calls);
    put_duration(out, 0, summary_span_ns(summary, reader));
    fputs(", peak device memory ", out);
    put_size(out, 0, reader->memory.peak_bytes);
    fputc('\n', out);
    put_overview(out, summary, summary_span_ns(summary, reader));
    put_rows(out, summary_sorted_functions(summary), false);
    put_rows(out, summary_sorted_kernels(summary), true);
    put_transfers(out, summary);
    put_errors(out, summary);
    return fflush(out) == 0 && !ferror(out);
}
