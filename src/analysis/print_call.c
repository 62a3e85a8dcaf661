#include "analysis/print_call.h"

#include "analysis/print_forms.h"

void printer_finish(struct printer *printer)
{
    blob_free(&printer->out);
    symbols_free(printer->symbols);
}

const GArray *printer_frames(struct printer *printer, const struct trace_call *call)
{
    if (call->stack && !printer->symbols)
        printer->symbols = symbols_new();
    return call->stack ? symbols_of_call(printer->symbols, call) : NULL;
}

bool call_field_is_unknown(const struct trace_call *call, int field)
{
    return !call->is_finished && call->layout->exit_fields >> field & 1;
}

bool call_next_build_log(const struct trace_call *call, struct cursor *facts, const struct object **device,
                         struct trace_value *log)
{
    for (struct trace_fact fact; trace_fact_take(facts, &fact);) {
        if (fact.key != CL_PROGRAM_BUILD_LOG || !fact.answer.bytes)
            continue;
        *device = objects_find(&call->process->objects, &api_types[API_TYPE_DEVICE], fact.detail, false);
        *log = (struct trace_value){fact.answer.bytes, strnlen((const char *)fact.answer.bytes, fact.answer.word)};
        while (log->word > 0 && g_ascii_isspace(log->bytes[log->word - 1]))
            log->word--;
        if (log->word > 0)
            return true;
    }
    return false;
}

void print_call(struct printer *printer, const struct trace_call *call)
{
    (printer->is_json ? print_json_call : print_text_call)(printer, call);
}

void print_late_times(struct printer *printer, uint64_t seq, const struct trace_times *times)
{
    if (times->status != CL_COMPLETE || times->end_ns)
        (printer->is_json ? print_json_late_times : print_text_late_times)(printer, seq, times);
}
