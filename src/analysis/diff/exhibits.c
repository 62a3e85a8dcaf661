#include "analysis/diff/exhibits.h"

#include "analysis/print_call.h"
#include "analysis/print_forms.h"
#include "analysis/print_value.h"

static void clear_part(void *part)
{
    g_free(((struct exhibit_part *)part)->text);
}

static void free_exhibit(void *data)
{
    struct exhibit *exhibit = data;
    g_free(exhibit->line);
    g_array_unref(exhibit->parts);
    g_free(exhibit);
}

static char *take_text(struct printer *printer)
{
    char *text = g_strdup(blob_as_text(&printer->out));
    printer->out.size = 0;
    return text;
}

static void end_part(struct exhibit *exhibit, const char *name, struct printer *stable)
{
    GArray *parts = exhibit->parts;
    size_t first = parts->len ? g_array_index(parts, struct exhibit_part, parts->len - 1).end_mention : 0;
    struct exhibit_part part = {name, take_text(stable), first, stable->mentioned->len};
    g_array_append_val(parts, part);
}

static void fill_exhibit(struct exhibit *exhibit, const struct trace_call *call, struct printer *printer)
{
    const struct api_function *function = call->function;
    print_call(printer, call);
    exhibit->line = g_strchomp(take_text(printer));
    g_autoptr(GPtrArray) mentioned = g_ptr_array_new();
    struct printer stable = {.is_full = true, .mentioned = mentioned};
    for (int i = 0; i < function->param_count; i++) {
        if (!call_field_is_unknown(call, i))
            print_field(&stable, call, i);
        end_part(exhibit, function->fields[i].name, &stable);
    }
    if (call->is_finished && function->returned >= 0)
        print_field(&stable, call, function->returned);
    if (call->is_finished)
        print_status(&stable, call->status);
    end_part(exhibit, "result", &stable);
    struct trace_times times;
    if (trace_call_times(call, &times) && times.status != CL_COMPLETE)
        print_status(&stable, times.status);
    end_part(exhibit, "device_error", &stable);
    printer_finish(&stable);
}

GHashTable *exhibits_collect(struct diff *diff, int side, struct printer *printer)
{
    GHashTable *exhibits = g_hash_table_new_full(NULL, NULL, NULL, free_exhibit);
    uint64_t last_seq = 0;
    for (size_t i = 0; i < diff->differences->len; i++) {
        uint64_t seq = g_array_index(diff->differences, struct difference, i).seq[side];
        if (!seq)
            continue;
        struct exhibit *exhibit = g_new0(struct exhibit, 1);
        exhibit->parts = g_array_new(false, false, sizeof(struct exhibit_part));
        g_array_set_clear_func(exhibit->parts, clear_part);
        g_hash_table_insert(exhibits, word_pointer(seq), exhibit);
        last_seq = word_max(last_seq, seq);
    }
    struct trace_reader *reader = &diff->sides[side].reader;
    trace_reader_rewind(reader);
    reader->shows_hidden = false;
    printer->origin_ns = reader->origin_ns;
    for (const struct trace_call *call = NULL; reader->last_seq < last_seq && (call = trace_reader_next(reader));) {
        struct exhibit *exhibit = g_hash_table_lookup(exhibits, word_pointer(call->seq));
        if (exhibit && !exhibit->line)
            fill_exhibit(exhibit, call, printer);
    }
    /* The other trace needs the memory and the descriptors. */
    trace_reader_rewind(reader);
    return exhibits;
}

bool exhibit_part_differs(const struct exhibit_part *a, const struct exhibit_part *b,
                          const struct difference *difference)
{
    for (size_t i = a->first_mention; i < a->end_mention; i++)
        if (difference->other_objects >> word_min(i, 63) & 1)
            return true;
    return strcmp(a->text, b->text) != 0;
}
