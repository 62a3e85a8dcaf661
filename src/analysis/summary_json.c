#include "analysis/summary.h"

#include "analysis/json_values.h"

static json_t *describe_times(const struct histogram *times)
{
    return json_pack("{sIsIsIsIsIsIsI}", "total_ns", json_int_of(times->total), "mean_ns",
                     json_int_of(histogram_mean(times)), "min_ns", json_int_of(times->least), "p50_ns",
                     json_int_of(histogram_percentile(times, 50)), "p90_ns",
                     json_int_of(histogram_percentile(times, 90)), "p99_ns",
                     json_int_of(histogram_percentile(times, 99)), "max_ns", json_int_of(times->most));
}

/* Takes the list. A function's times are the host's, and a kernel's the device's. */
static json_t *describe_rows(GList *rows, bool are_kernels)
{
    json_t *array = json_array();
    for (const GList *each = rows; each; each = each->next) {
        const struct summary_row *row = each->data;
        json_t *object = json_pack("{sssIsI}", "name", row->name, "count", json_int_of(row->count), "errors",
                                   json_int_of(row->errors));
        json_object_update_new(object, describe_times(are_kernels ? &row->device : &row->host));
        if (are_kernels)
            json_object_set_new(object, "timed", value_of_number(row->device.count));
        else if (row->device.count)
            json_object_set_new(object, "device", describe_times(&row->device));
        json_array_append_new(array, object);
    }
    g_list_free(rows);
    return array;
}

static json_t *describe_transfers(const struct summary *summary)
{
    json_t *array = json_array();
    for (enum api_moves moves = API_MOVES_WRITE; moves < API_MOVES_COUNT; moves++) {
        const struct summary_transfers *row = &summary->transfers[moves];
        if (row->count)
            json_array_append_new(
                array,
                json_pack("{sssIsIsIso}", "kind", summary_transfer_name(moves), "count", json_int_of(row->count),
                          "bytes", json_int_of(row->bytes), "total_ns", json_int_of(row->timed_ns), "bytes_per_second",
                          row->timed_ns ? json_real(1e9 * (double)row->timed_bytes / (double)row->timed_ns)
                                        : json_null()));
    }
    return array;
}

static json_t *describe_errors(const struct summary *summary)
{
    json_t *array = json_array();
    g_autoptr(GList) errors = summary_sorted_errors(summary);
    for (const GList *each = errors; each; each = each->next) {
        const struct summary_error *error = each->data;
        g_autofree char *status = summary_status_name(error->status);
        json_array_append_new(array, json_pack("{sssssbsIsI}", "call", error->function, "result", status, "on_device",
                                               error->is_on_device, "count", json_int_of(error->count), "first_seq",
                                               json_int_of(error->first_seq)));
    }
    return array;
}

static json_t *describe_processes(const struct trace_reader *reader)
{
    json_t *array = json_array();
    for (size_t i = 0; i < reader->processes->len; i++) {
        const struct trace_file *file = &((struct trace_process *)reader->processes->pdata[i])->file;
        const struct trace_header *header = &file->header;
        g_autofree char *command = summary_command_line(header);
        json_array_append_new(array, json_pack("{sIsIsssosososbso}", "pid", json_int_of(header->pid), "parent_pid",
                                               json_int_of(header->parent_pid), "command", command, "host",
                                               value_of_text(file->host), "rank",
                                               header->rank ? json_integer(trace_file_rank(file)) : json_null(), "file",
                                               value_of_text(file->path), "damaged", file->is_damaged, "stopped",
                                               header->stop_ns ? value_of_text(header->stop_reason) : json_null()));
    }
    return array;
}

json_t *summary_describe(const struct summary *summary, const struct trace_reader *reader)
{
    json_t *devices = json_array();
    for (size_t i = 0; i < summary->devices->len; i++)
        json_array_append_new(devices, json_string(summary->devices->pdata[i]));
    uint64_t parts_ns[SUMMARY_PARTS];
    summary_host_times(summary, parts_ns);
    return json_pack("{sIsIsIsIsIsIsIsIsosososososo}", "calls", json_int_of(summary->calls), "unfinished",
                     json_int_of(summary->unfinished), "span_ns", json_int_of(summary_span_ns(summary, reader)),
                     "waiting_ns", json_int_of(parts_ns[SUMMARY_WAITING]), "building_ns",
                     json_int_of(parts_ns[SUMMARY_BUILDING]), "calling_ns", json_int_of(parts_ns[SUMMARY_CALLING]),
                     "first_launch_ns", json_int_of(summary->first_launch_ns), "peak_device_bytes",
                     json_int_of(reader->memory.peak_bytes), "processes", describe_processes(reader), "devices",
                     devices, "functions", describe_rows(summary_sorted_functions(summary), false), "kernels",
                     describe_rows(summary_sorted_kernels(summary), true), "transfers", describe_transfers(summary),
                     "errors", describe_errors(summary));
}

bool summary_print_json(const struct summary *summary, const struct trace_reader *reader, FILE *out)
{
    json_t *root = summary_describe(summary, reader);
    bool ok = json_dumpf(root, out, JSON_COMPACT) == 0 && fputc('\n', out) != EOF && fflush(out) == 0;
    json_decref(root);
    return ok;
}
