/* One row for each call, by RFC 4180 but for the line ends. */
#include "analysis/export/export.h"

#include "analysis/export/arguments.h"
#include "analysis/print_call.h"
#include "analysis/print_forms.h"
#include "analysis/print_value.h"

static const char heading[] =
    "seq,host,rank,pid,tid,depth,call,result,returned,start_ns,duration_ns,queue,kernel,bytes,"
    "device_queued_ns,device_submit_ns,device_start_ns,device_end_ns,device_duration_ns,"
    "device_error,source,args\n";

enum { DEVICE_COLUMNS = 5 };

struct table {
    struct printer row, json;
};

static void put_number(struct printer *row, bool is_known, uint64_t number)
{
    if (is_known)
        print_unsigned(row, number);
    print_text(row, ",");
}

/* Text that the trace supplies. A spreadsheet runs a cell that starts like a formula, quoted or not. Where the
 * locale separates cells by semicolons, or the import by tabs, one of those would start a cell too. */
static void put_text(struct printer *row, const char *text)
{
    if (text && *text) {
        bool is_formula = strchr("=+-@ ", *text);
        bool needs_quotes = is_formula || strpbrk(text, ",\"");
        print_text(row, is_formula ? "\"'" : needs_quotes ? "\"" : "");
        for (; *text; text++) {
            if (*text == '"')
                print_text(row, "\"\"");
            else
                blob_add(&row->out, *text == ';' || (unsigned char)*text < ' ' ? "?" : text, 1);
        }
        print_text(row, needs_quotes ? "\"" : "");
    }
    print_text(row, ",");
}

/* An object's name may hold a kernel's. */
static void put_field(struct table *table, const struct trace_call *call, int field)
{
    struct printer *scratch = &table->json;
    scratch->out.size = 0;
    scratch->is_json = false;
    if (field >= 0)
        print_field(scratch, call, field);
    scratch->is_json = true;
    put_text(&table->row, blob_as_text(&scratch->out));
}

static void put_device(struct printer *row, const struct trace_call *call)
{
    struct trace_times times = {0};
    bool has_ended = trace_call_times(call, &times);
    uint64_t columns[DEVICE_COLUMNS] = {times.queued_ns, times.submit_ns, times.start_ns, times.end_ns,
                                        times.end_ns - times.start_ns};
    for (size_t i = 0; i < DEVICE_COLUMNS; i++)
        put_number(row, has_ended && times.status == CL_COMPLETE && times.end_ns, columns[i]);
    if (has_ended && times.status != CL_COMPLETE)
        print_status(row, times.status);
    print_text(row, ",");
}

static void put_source(struct printer *row, const struct trace_call *call)
{
    const GArray *frames = printer_frames(row, call);
    for (size_t i = 0; frames && i < frames->len; i++) {
        const struct frame *frame = &g_array_index(frames, struct frame, i);
        if (frame->file) {
            g_autofree char *place = g_strdup_printf("%s:%d", frame->file, frame->line);
            g_autofree char *valid = g_utf8_make_valid(place, -1);
            put_text(row, valid);
            return;
        }
    }
    put_text(row, NULL);
}

/* In JSON a semicolon is always inside a string, where it can be spelled as an escape. */
static void put_arguments(struct table *table, const struct trace_call *call)
{
    struct blob *json = &table->json.out;
    json->size = 0;
    export_arguments(&table->json, call);
    print_text(&table->row, "\"{");
    struct blob *out = &table->row.out;
    static const char semicolon[] = "\\u003b";
    out->failed |= json->failed;
    if (!blob_reserve(out, json->size * strlen(semicolon)))
        return;
    uint8_t *to = out->bytes + out->size;
    for (const uint8_t *from = json->bytes, *end = from + json->size - (json->size > 0); from < end; from++) {
        if (UNLIKELY(*from == ';')) {
            to = mempcpy(to, semicolon, strlen(semicolon));
            continue;
        }
        to[0] = to[1] = *from;
        to += 1 + (*from == '"');
    }
    out->size = (size_t)(to - out->bytes);
    print_text(&table->row, "}\"\n");
}

static void put_row(struct table *table, const struct trace_call *call)
{
    struct printer *row = &table->row;
    const struct api_function *function = call->function;
    const struct trace_file *file = &call->process->file;
    put_number(row, true, call->seq);
    put_text(row, file->host);
    put_number(row, file->header.rank, (uint64_t)trace_file_rank(file));
    put_number(row, true, file->header.pid);
    put_number(row, true, call->tid);
    put_number(row, true, call->depth);
    if (function->id < API_FUNCTION_COUNT) {
        print_text(row, function->name);
        print_text(row, ",");
    } else {
        put_text(row, function->name);
    }
    if (call->is_finished && function->has_status)
        print_status(row, call->status);
    print_text(row, ",");
    put_field(table, call, call->is_finished ? function->returned : -1);
    put_number(row, true, call->start_ns);
    put_number(row, call->is_finished, call->end_ns - call->start_ns);
    put_field(table, call, function->queue);
    put_text(row, export_kernel_name(call));
    put_number(row, function->extent >= 0, trace_call_bytes(call));
    put_device(row, call);
    put_source(row, call);
    put_arguments(table, call);
}

bool export_csv(struct trace_reader *reader, const struct filter *filter, int fd)
{
    struct table table = {.json.is_json = true};
    print_text(&table.row, heading);
    blob_reserve(&table.json.out, 1);
    bool ok = true;
    for (const struct trace_call *call = NULL; ok && (call = trace_reader_next(reader));) {
        if (filter_takes(filter, call, reader->origin_ns))
            put_row(&table, call);
        ok = table.row.out.size < EXPORT_FLUSH_BYTES || printer_flush(&table.row, fd);
    }
    ok = ok && printer_flush(&table.row, fd);
    printer_finish(&table.row);
    printer_finish(&table.json);
    return ok;
}
