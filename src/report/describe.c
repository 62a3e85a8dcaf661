/* The data of the page. What it shares with `summary --json` comes from there. */
#include "report/report.h"

#include "analysis/json_values.h"
#include "analysis/rules/print_findings.h"

enum { MOST_KERNELS = 2000, MOST_FINDING_BYTES = 1 << 19, LONGEST_LATER_COMMAND = 200 };

static void set_number(json_t *object, const char *key, uint64_t number)
{
    json_object_set_new(object, key, value_of_number(number));
}

static void set_shares(json_t *object, const struct shares *shares, const char *const keys[SHARES_RANKS])
{
    for (int rank = 0; rank < SHARES_RANKS; rank++)
        set_number(object, keys[rank], shares_ns(shares, rank));
}

static void extend_process(json_t *object, const struct trace_file *file, const struct report_process *process)
{
    const char *slash = strrchr(file->header.command, '/');
    json_object_set_new(object, "program", value_of_text(slash ? slash + 1 : file->header.command));
    const json_t *command = json_object_get(object, "command");
    if (process->index > 0 && json_string_length(command) > LONGEST_LATER_COMMAND) {
        g_autofree char *start = g_utf8_substring(json_string_value(command), 0,
                                                  g_utf8_strlen(json_string_value(command), LONGEST_LATER_COMMAND));
        json_object_set_new(object, "command", json_sprintf("%s...", start));
    }
    json_object_del(object, "file");
    json_object_set_new(object, "live", json_boolean(file->is_live));
    json_object_set_new(object, "killed", json_boolean(file->is_unsealed));
    json_object_set_new(object, "devices", json_array());
    set_number(object, "calls", process->calls);
    set_number(object, "start_ns", process->start_ns);
    set_number(object, "span_ns", process->end_ns - process->start_ns);
    set_shares(object, &process->host, (const char *[]){"building_ns", "calling_ns", "waiting_ns"});
}

static void extend_processes(const struct report *report, json_t *root)
{
    json_t *processes = json_object_get(root, "processes");
    uint64_t span_ns = 0;
    for (size_t i = 0; i < report->reader->processes->len; i++) {
        const struct trace_process *source = report->reader->processes->pdata[i];
        const struct report_process *process = g_hash_table_lookup(report->processes, source);
        extend_process(json_array_get(processes, i), &source->file, process);
        span_ns = word_max(span_ns, process->end_ns);
    }
    set_number(root, "span_ns", span_ns); /* which, unlike the summary's, lasts until the last command has ended */
    for (size_t i = 0; i < report->breakdown.devices->len; i++) {
        const struct device_use *use = &g_array_index(report->breakdown.devices, struct device_use, i);
        json_t *device = json_pack("{so}", "label", value_of_text(use->label));
        set_shares(device, &use->shares, (const char *[]){"kernels_ns", "transfers_ns", "other_ns"});
        json_array_append_new(json_object_get(json_array_get(processes, use->process), "devices"), device);
    }
}

/* They are in the order of their time. */
static void limit_kernels(json_t *root)
{
    json_t *kernels = json_object_get(root, "kernels");
    uint64_t launches = 0;
    size_t count = json_array_size(kernels);
    for (size_t i = count; i-- > 0;) {
        launches += (uint64_t)json_integer_value(json_object_get(json_array_get(kernels, i), "count"));
        if (i >= MOST_KERNELS)
            json_array_remove(kernels, i);
    }
    set_number(root, "launches", launches);
    set_number(root, "dropped_kernels", count - json_array_size(kernels));
}

static int errors_first(const void *a, const void *b)
{
    return (*(struct finding *const *)b)->is_error - (*(struct finding *const *)a)->is_error;
}

static json_t *describe_findings(const struct findings *findings)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    if (findings->list)
        g_ptr_array_extend(chosen, findings->list, NULL, NULL);
    size_t count = chosen->len;
    g_ptr_array_sort(chosen, errors_first);
    g_autoptr(GString) lines = g_string_new(NULL);
    findings_print_json(&(struct findings){.list = chosen}, lines);
    json_t *list = json_array();
    for (const char *line = lines->str, *end = NULL;
         line - lines->str < MOST_FINDING_BYTES && (end = strchr(line, '\n')); line = end + 1)
        json_array_append_new(list, json_loadb(line, (size_t)(end - line), JSON_DECODE_INT_AS_REAL, NULL));
    return json_pack("{sososososo}", "warnings", value_of_number(findings->warning_count), "notes",
                     value_of_number(findings->note_count), "dropped", value_of_number(count - json_array_size(list)),
                     "errors", value_of_number(findings->error_count), "list", list);
}

json_t *report_describe(struct report *report, const struct findings *findings)
{
    breakdown_settle(&report->breakdown);
    json_t *root = summary_describe(&report->summary, report->reader);
    extend_processes(report, root);
    limit_kernels(root);
    set_number(root, "commands", report->commands);
    set_number(root, "timed_commands", report->timed_commands);
    set_number(root, "clipped_commands", report->breakdown.clipped_count);
    json_object_set_new(root, "has_unreadable", json_boolean(report->reader->has_unreadable));
    json_object_set_new(root, "findings", findings ? describe_findings(findings) : json_null());
    json_object_set_new(root, "programs", programs_describe(&report->programs));
    json_object_set_new(root, "memory", memory_curve_describe(&report->memory));
    json_object_set_new(root, "timeline", timeline_describe(&report->timeline));
    return root;
}
