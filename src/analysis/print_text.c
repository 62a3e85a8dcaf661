/* A call for people to read. */
#include "analysis/print_forms.h"

#include "analysis/print_call.h"
#include "analysis/print_untyped.h"
#include "analysis/print_value.h"

enum { DEEPEST_INDENT = 16 };

#define NOTE_INDENT "          "

/* The user's text, on a line of its own: only what a terminal would obey is escaped. */
static void print_unquoted(struct printer *printer, const char *text)
{
    g_autofree char *escaped = g_strescape(text, "\"\\\t");
    print_text(printer, escaped);
}

static void print_text_head(struct printer *printer, const struct trace_call *call)
{
    uint64_t us = call->start_ns > printer->origin_ns ? (call->start_ns - printer->origin_ns) / 1000 : 0;
    print_open(printer, COLOR_FAINT);
    print_padded(printer, call->seq, 6, ' ');
    print_padded(printer, us / 1000000, 4 + (us >= 1000000000 ? 4 : 0), ' ');
    print_text(printer, ".");
    print_padded(printer, us % 1000000, 6, '0');
    print_text(printer, "  ");
    if (call->process->file.header.rank) {
        print_text(printer, "r");
        print_signed(printer, trace_file_rank(&call->process->file));
        print_text(printer, "@");
        print_text(printer, call->process->file.host);
        print_text(printer, ":");
    }
    print_unsigned(printer, call->process->file.header.pid);
    if (call->tid != call->process->file.header.pid) {
        print_text(printer, "/");
        print_unsigned(printer, call->tid);
    }
    print_close(printer);
    for (size_t i = 0; i <= word_min(call->depth, DEEPEST_INDENT); i++)
        print_text(printer, "  ");
}

static void print_text_args(struct printer *printer, const struct trace_call *call)
{
    const struct api_function *function = call->function;
    for (int i = 0; i < function->param_count; i++) {
        const struct api_field *field = &function->fields[i];
        if (i > 0)
            print_text(printer, ", ");
        /* An object's name says what it is. */
        if (field->type->kind != API_KIND_HANDLE || call->layout->exit_fields >> i & 1 || !trace_call_object(call, i)) {
            print_text(printer, field->name);
            print_text(printer, "=");
        }
        if (call_field_is_unknown(call, i))
            print_text(printer, "?");
        else
            print_field(printer, call, i);
        const struct kernel_param *param = i == function->arg_index ? argument_param(call) : NULL;
        if (param && param->type_name) {
            print_text(printer, "<");
            print_text(printer, param->type_name);
            print_text(printer, param->name ? " " : "");
            print_text(printer, param->name ? param->name : "");
            print_text(printer, ">");
        }
    }
}

static void print_text_injection(struct printer *printer, struct injection injection)
{
    switch (injection.kind) {
    case INJECTION_NONE:
        break;
    case INJECTION_ANSWER:
    case INJECTION_CHANGE:
        print_text(printer, " (injected)");
        break;
    case INJECTION_LATE:
        print_text(printer, " (injected: fails later with ");
        print_status(printer, injection.status);
        print_text(printer, ")");
        break;
    case INJECTION_DELAY:
        print_text(printer, " (delayed)");
        break;
    }
}

static void print_text_result(struct printer *printer, const struct trace_call *call)
{
    const struct api_function *function = call->function;
    if (!call->is_finished) {
        print_text(printer, " = ");
        print_open(printer, COLOR_ERROR);
        print_text(printer, "? <unfinished>");
        print_close(printer);
        return;
    }
    if (function->returned >= 0 || function->has_status)
        print_text(printer, " = ");
    if (function->returned >= 0)
        print_field(printer, call, function->returned);
    if (call->status != CL_SUCCESS) {
        print_text(printer, function->returned >= 0 ? " " : "");
        print_open(printer, COLOR_ERROR);
        print_status(printer, call->status);
        print_close(printer);
    } else if (function->returned < 0 && function->has_status) {
        print_text(printer, "CL_SUCCESS");
    }
    print_text_injection(printer, trace_call_injection(call));
    if (trace_call_is_untraced(call))
        print_text(printer, " (calls to it are not traced)");
}

static void print_text_times(struct printer *printer, const struct trace_times *times)
{
    if (times->status == CL_COMPLETE && !times->end_ns)
        return;
    print_open(printer, times->status == CL_COMPLETE ? COLOR_DEVICE : COLOR_ERROR);
    if (times->status == CL_COMPLETE) {
        print_text(printer, " device <waited ");
        print_duration(printer, times->start_ns - times->queued_ns);
        print_text(printer, ", ran ");
        print_duration(printer, times->end_ns - times->start_ns);
    } else {
        print_text(printer, " device <failed: ");
        print_status(printer, times->status);
    }
    print_text(printer, ">");
    print_close(printer);
}

static void print_text_lines(struct printer *printer, const char *margin, struct trace_value lines)
{
    g_autofree char *text = g_strndup((const char *)lines.bytes, lines.word);
    char *rest = text;
    for (const char *line = NULL; (line = strsep(&rest, "\n"));) {
        print_text(printer, margin);
        print_unquoted(printer, line);
        print_text(printer, "\n");
    }
}

void print_text_frame(struct printer *printer, const char *indent, const struct frame *frame)
{
    print_open(printer, COLOR_FAINT);
    print_text(printer, indent);
    print_text(printer, "at ");
    print_unquoted(printer, frame->function ? frame->function : "?");
    print_text(printer, " (");
    print_unquoted(printer, frame->file ? frame->file : frame->module);
    print_text(printer, frame->file ? ":" : "+");
    (frame->file ? print_unsigned : print_hex)(printer, frame->file ? (uint64_t)frame->line : frame->address);
    print_text(printer, ")");
    print_close(printer);
    print_text(printer, "\n");
}

static void print_text_notes(struct printer *printer, const struct trace_call *call)
{
    if (call->reason.bytes && trace_call_injection(call).kind == INJECTION_NONE)
        print_text_lines(printer, NOTE_INDENT "! ", call->reason);
    struct cursor facts = trace_call_facts(call);
    const struct object *device = NULL;
    for (struct trace_value log; call->function->facts >= 0 && call_next_build_log(call, &facts, &device, &log);)
        print_text_lines(printer, NOTE_INDENT "| ", log);
    const GArray *frames = printer_frames(printer, call);
    for (size_t i = 0; frames && i < frames->len; i++)
        print_text_frame(printer, NOTE_INDENT, &g_array_index(frames, struct frame, i));
}

void print_bare_call(struct printer *printer, const struct trace_call *call)
{
    print_open(printer, COLOR_FUNCTION);
    print_text(printer, call->function->name);
    print_close(printer);
    print_text(printer, "(");
    print_text_args(printer, call);
    print_text(printer, ")");
    print_text_result(printer, call);
}

void print_text_call(struct printer *printer, const struct trace_call *call)
{
    print_text_head(printer, call);
    print_bare_call(printer, call);
    if (call->is_finished) {
        print_text(printer, " <");
        print_duration(printer, call->end_ns - call->start_ns);
        print_text(printer, ">");
    }
    struct trace_times times;
    if (trace_call_times(call, &times))
        print_text_times(printer, &times);
    print_text(printer, "\n");
    if (call->function->facts >= 0 || call->stack || call->reason.bytes)
        print_text_notes(printer, call);
}

void print_text_late_times(struct printer *printer, uint64_t seq, const struct trace_times *times)
{
    print_padded(printer, seq, 6, ' ');
    print_text(printer, "  ...");
    print_text_times(printer, times);
    print_text(printer, "\n");
}
