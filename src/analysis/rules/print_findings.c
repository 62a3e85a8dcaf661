#include "analysis/rules/print_findings.h"

#include "analysis/print_call.h"
#include "analysis/print_forms.h"
#include "trace/site.h"

enum { MOST_SHOWN_FRAMES = 6, MOST_SHOWN_NOTES = 10 };

static const GArray *frames_of(struct printer *printer, GBytes *recorded)
{
    if (!printer->symbols)
        printer->symbols = symbols_new();
    return symbols_of_frames(printer->symbols, recorded);
}

/* One at a time, since opening the debug information of a library that is not shown can take longer than the check. */
static void print_frames_text(struct printer *printer, GBytes *recorded)
{
    size_t size = 0;
    const uint8_t *bytes = recorded ? g_bytes_get_data(recorded, &size) : NULL;
    struct cursor rest = trace_value_open((struct trace_value){bytes, size});
    for (size_t shown = 0; rest.at < rest.end && shown < MOST_SHOWN_FRAMES;) {
        const uint8_t *start = rest.at;
        site_frame_take(&rest);
        g_autoptr(GBytes) one = g_bytes_new(start, (size_t)(MIN(rest.at, rest.end) - start));
        const GArray *frames = frames_of(printer, one);
        for (size_t i = 0; frames && i < frames->len && shown++ < MOST_SHOWN_FRAMES; i++) {
            const struct frame *frame = &g_array_index(frames, struct frame, i);
            print_text_frame(printer, "      ", frame);
            if (g_strcmp0(frame->function, "main") == 0)
                return;
        }
    }
}

static const char *severity_of(const struct finding *finding)
{
    return finding->is_error ? "error" : rule_is_note(finding->rule) ? "note" : "warning";
}

static void print_objects(struct printer *printer, const struct finding *finding)
{
    for (size_t i = 0; i < FINDING_MOST_OBJECTS && finding->objects[i].type; i++) {
        print_text(printer, i == 0 ? "" : printer->is_json ? "," : ", ");
        print_quote(printer);
        print_text(printer, finding->objects[i].type->name);
        print_text(printer, "#");
        print_unsigned(printer, finding->objects[i].number);
        print_quote(printer);
    }
}

static void print_call_text(struct printer *printer, const struct finding *finding, const struct finding_call *call)
{
    const struct site *site = &call->site;
    g_autofree char *rank = finding->rank ? g_strdup_printf(", rank %u on %s", finding->rank - 1, finding->host) : NULL;
    g_autofree char *number =
        site->is_hidden ? g_strdup("filtered out") : g_strdup_printf("call %" G_GUINT64_FORMAT, site->seq);
    g_autofree char *line = g_strdup_printf("  %s %s%s%s (%s, thread %u/%u%s)\n", call->role, site->function->name,
                                            site->kernel ? " of " : "", site->kernel ? site->kernel : "", number,
                                            finding->pid, site->tid, rank ? rank : "");
    print_text(printer, line);
    print_frames_text(printer, site->frames);
}

static void print_finding_text(struct printer *printer, const struct finding *finding)
{
    g_autofree char *head =
        g_strdup_printf("%s: %s: %s\n", severity_of(finding), rule_name(finding->rule), finding->text);
    print_text(printer, head);
    for (size_t i = 0; i < FINDING_MOST_CALLS; i++)
        if (finding->calls[i].site.function)
            print_call_text(printer, finding, &finding->calls[i]);
    if (rule_is_note(finding->rule)) {
        print_text(printer, "  ");
        print_duration(printer, finding->cost_ns);
        print_text(printer, finding->count == 1 ? " went by\n" : " went by in all\n");
    }
    if (finding->count == 1)
        return;
    print_text(printer, "  ");
    print_unsigned(printer, finding->count);
    print_text(printer, " times");
    if (finding->process_count > 1) {
        print_text(printer, " in ");
        print_unsigned(printer, finding->process_count);
        print_text(printer, " processes");
    }
    print_text(printer, finding->objects[0].type ? ", with " : "");
    print_objects(printer, finding);
    print_text(printer, finding->objects[FINDING_MOST_OBJECTS - 1].type ? " and perhaps more\n" : "\n");
}

static void print_finding_json(struct printer *printer, const struct finding *finding)
{
    print_json_text(printer, "{\"rule\":", rule_name(finding->rule));
    print_json_text(printer, ",\"severity\":", severity_of(finding));
    print_json_text(printer, ",\"message\":", finding->text);
    print_json_number(printer, ",\"count\":", finding->count);
    if (rule_is_note(finding->rule))
        print_json_number(printer, ",\"cost_ns\":", finding->cost_ns);
    print_json_number(printer, ",\"pid\":", finding->pid);
    if (finding->rank) {
        print_json_number(printer, ",\"rank\":", finding->rank - 1);
        print_json_text(printer, ",\"host\":", finding->host);
    }
    print_json_number(printer, ",\"processes\":", finding->process_count);
    print_text(printer, ",\"objects\":[");
    print_objects(printer, finding);
    print_text(printer, "],\"calls\":[");
    for (size_t i = 0; i < FINDING_MOST_CALLS; i++) {
        const struct site *site = &finding->calls[i].site;
        if (!site->function)
            continue;
        print_json_text(printer, i ? ",{\"role\":" : "{\"role\":", finding->calls[i].role);
        print_json_text(printer, ",\"call\":", site->function->name);
        if (!site->is_hidden)
            print_json_number(printer, ",\"seq\":", site->seq);
        print_json_number(printer, ",\"tid\":", site->tid);
        if (site->kernel)
            print_json_text(printer, ",\"kernel\":", site->kernel);
        if (site->frames)
            print_json_stack(printer, frames_of(printer, site->frames));
        print_text(printer, "}");
    }
    print_text(printer, "]}\n");
}

/* Notes come last, the dearest first. The sort is stable. */
static int compare_findings(const void *first, const void *second)
{
    const struct finding *a = *(struct finding *const *)first;
    const struct finding *b = *(struct finding *const *)second;
    int order = rule_is_note(a->rule) - rule_is_note(b->rule);
    return order ? order : (a->cost_ns < b->cost_ns) - (a->cost_ns > b->cost_ns);
}

static void print_all(const struct findings *findings, GString *to, bool is_json)
{
    struct printer printer = {.is_json = is_json, .is_full = true};
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    if (findings->list)
        g_ptr_array_extend(sorted, findings->list, NULL, NULL);
    g_ptr_array_sort(sorted, compare_findings);
    size_t left_out = is_json ? 0 : findings->note_count - MIN(findings->note_count, MOST_SHOWN_NOTES);
    for (size_t i = 0; i < sorted->len - left_out; i++)
        (is_json ? print_finding_json : print_finding_text)(&printer, sorted->pdata[i]);
    if (left_out > 0) {
        print_text(&printer, "note: --json lists the others, which cost less: ");
        print_unsigned(&printer, left_out);
        print_text(&printer, "\n");
    }
    if (printer.out.size > 0)
        g_string_append_len(to, (const char *)printer.out.bytes, (gssize)printer.out.size);
    printer_finish(&printer);
}

void findings_print_text(const struct findings *findings, GString *to)
{
    print_all(findings, to, false);
}

void findings_print_json(const struct findings *findings, GString *to)
{
    print_all(findings, to, true);
}
