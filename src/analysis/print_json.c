/* A call as a JSON object. Keys and our own words need no escaping; Jansson does the user's text. */
#include "analysis/print_forms.h"

#include "analysis/print_untyped.h"
#include "analysis/print_value.h"

void print_json_text(struct printer *printer, const char *key, const char *text)
{
    print_text(printer, key);
    if (text)
        print_string(printer, text, strlen(text));
    else
        print_text(printer, "null");
}

static void print_json_args(struct printer *printer, const struct trace_call *call)
{
    print_text(printer, ",\"args\":{");
    for (int i = 0; i < call->function->param_count; i++) {
        if (call_field_is_unknown(call, i))
            continue;
        if (printer->out.size > 0 && printer->out.bytes[printer->out.size - 1] != '{')
            print_text(printer, ",");
        print_symbol(printer, call->function->fields[i].name);
        print_text(printer, ":");
        print_field(printer, call, i);
    }
    print_text(printer, "}");
}

static void print_json_reason(struct printer *printer, const struct trace_call *call)
{
    struct injection injection = trace_call_injection(call);
    if (injection.kind == INJECTION_NONE) {
        print_text(printer, ",\"reason\":");
        print_string(printer, call->reason.bytes, call->reason.word);
        return;
    }
    print_text(printer, injection.kind == INJECTION_DELAY ? ",\"delayed\":true" : ",\"injected\":true");
    print_text(printer, ",\"rule\":");
    print_string(printer, injection.rule.bytes, injection.rule.word);
    if (injection.kind == INJECTION_LATE) {
        print_text(printer, ",\"late_error\":");
        print_status(printer, injection.status);
    }
}

static void print_json_result(struct printer *printer, const struct trace_call *call)
{
    const struct api_function *function = call->function;
    print_text(printer, ",\"result\":");
    if (call->is_finished && function->has_status)
        print_status(printer, call->status);
    else if (call->is_finished && function->returned >= 0)
        print_field(printer, call, function->returned);
    else
        print_text(printer, "null");
    if (call->is_finished && function->returned >= 0) {
        print_text(printer, ",\"returned\":");
        print_field(printer, call, function->returned);
    }
    if (call->reason.bytes)
        print_json_reason(printer, call);
    print_json_number(printer, ",\"start_ns\":", call->start_ns);
    if (call->is_finished)
        print_json_number(printer, ",\"duration_ns\":", call->end_ns - call->start_ns);
    else
        print_text(printer, ",\"duration_ns\":null,\"unfinished\":true");
}

static void print_json_times(struct printer *printer, const struct trace_times *times)
{
    if (times->status != CL_COMPLETE) {
        print_text(printer, ",\"device_error\":");
        print_status(printer, times->status);
    } else if (times->end_ns) {
        print_json_number(printer, ",\"device\":{\"queued\":", times->queued_ns);
        print_json_number(printer, ",\"submit\":", times->submit_ns);
        print_json_number(printer, ",\"start\":", times->start_ns);
        print_json_number(printer, ",\"end\":", times->end_ns);
        print_text(printer, "}");
    }
}

static void print_json_name(struct printer *printer, const char *key, const char *plain_name)
{
    if (plain_name) {
        print_text(printer, key);
        print_symbol(printer, plain_name);
    }
}

static void print_json_facts(struct printer *printer, const struct trace_call *call)
{
    if (trace_call_is_untraced(call))
        print_text(printer, ",\"untraced\":true");
    struct cursor facts = trace_call_facts(call);
    const struct object *device = NULL;
    size_t count = 0;
    for (struct trace_value log; call_next_build_log(call, &facts, &device, &log); count++) {
        print_text(printer, count ? ",{\"device\":\"" : ",\"build_logs\":[{\"device\":\"");
        if (device)
            print_object_name(printer, device);
        print_text(printer, "\",\"log\":");
        print_string(printer, log.bytes, log.word);
        print_text(printer, "}");
    }
    print_text(printer, count ? "]" : "");
}

void print_json_stack(struct printer *printer, const GArray *frames)
{
    print_text(printer, ",\"stack\":[");
    for (size_t i = 0; i < frames->len; i++) {
        const struct frame *frame = &g_array_index(frames, struct frame, i);
        print_json_text(printer, i ? ",{\"function\":" : "{\"function\":", frame->function);
        print_json_text(printer, ",\"file\":", frame->file);
        print_json_number(printer, ",\"line\":", (uint64_t)frame->line);
        print_json_text(printer, ",\"module\":", frame->module);
        print_json_number(printer, ",\"address\":", frame->address);
        print_text(printer, "}");
    }
    print_text(printer, "]");
}

void print_json_call(struct printer *printer, const struct trace_call *call)
{
    print_json_number(printer, "{\"seq\":", call->seq);
    print_json_number(printer, ",\"pid\":", call->process->file.header.pid);
    print_json_number(printer, ",\"tid\":", call->tid);
    if (call->process->file.header.rank) {
        print_json_number(printer, ",\"rank\":", (uint64_t)trace_file_rank(&call->process->file));
        print_json_name(printer, ",\"host\":", call->process->file.host);
    }
    print_json_name(printer, ",\"call\":", call->function->name);
    print_json_args(printer, call);
    print_json_result(printer, call);
    struct trace_times times;
    if (trace_call_times(call, &times))
        print_json_times(printer, &times);
    if (call->function->is_callback)
        print_text(printer, ",\"callback\":true");
    if (call->depth)
        print_json_number(printer, ",\"depth\":", call->depth);
    const struct object *kernel = trace_call_object(call, call->function->kernel);
    const struct kernel_param *param = argument_param(call);
    print_json_name(printer, ",\"kernel\":", kernel ? kernel->name : NULL);
    print_json_name(printer, ",\"arg_name\":", param ? param->name : NULL);
    print_json_name(printer, ",\"arg_type\":", param ? param->type_name : NULL);
    if (call->function->facts >= 0)
        print_json_facts(printer, call);
    const GArray *frames = printer_frames(printer, call);
    if (frames)
        print_json_stack(printer, frames);
    print_text(printer, "}\n");
}

void print_json_late_times(struct printer *printer, uint64_t seq, const struct trace_times *times)
{
    print_json_number(printer, "{\"seq\":", seq);
    print_json_times(printer, times);
    print_text(printer, "}\n");
}
