#include "trace/read/call.h"

#include "trace/read/items.h"

const struct api_type *trace_call_type(const struct trace_call *call, int field)
{
    const struct api_field *fields = call->function->fields;
    int8_t selector = fields[field].selector;
    if (selector < 0)
        return fields[field].type;
    const struct api_member *query = api_find_member(fields[selector].type, trace_call_number(call, selector));
    return query && query->type ? query->type : &api_types[API_TYPE_BYTES];
}

bool trace_process_times(struct trace_process *process, uint64_t slot, struct trace_times *times)
{
    if (!trace_file_times(&process->file, slot, times))
        return false;
    if (times->end_ns) {
        times->queued_ns += process->shift_ns;
        times->submit_ns += process->shift_ns;
        times->start_ns += process->shift_ns;
        times->end_ns += process->shift_ns;
    }
    return true;
}

uint64_t trace_call_bytes(const struct trace_call *call)
{
    int8_t extent = call->function->extent;
    if (extent < 0 || call->function->fields[extent].type->kind != API_KIND_ARRAY)
        return trace_call_number(call, extent);
    struct trace_value region = call->values[extent];
    if (!region.bytes || region.word < 3 * sizeof(size_t))
        return 0;
    const struct object *image = trace_call_object(call, call->function->image);
    uint64_t element_bytes = image ? image->element_bytes : 1;
    return element_bytes * word_at(region.bytes, 0) * word_at(region.bytes, 1) * word_at(region.bytes, 2);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as our types nest, whatever the trace holds */
static void visit_value(const struct api_type *type, struct trace_value value, handle_visitor visit, void *data)
{
    if (type->kind == API_KIND_HANDLE || type->kind == API_KIND_SVM) {
        uint64_t handle = value.bytes && value.word != sizeof handle ? 0 : trace_value_number(value);
        if (handle)
            visit(data, type, handle);
        return;
    }
    struct items items = items_of(type, value);
    for (struct item item; items_next(&items, &item);)
        visit_value(item.type, item.value, visit, data);
}

void trace_call_visit(const struct trace_call *call, int field, handle_visitor visit, void *data)
{
    /* Of a pointer that was not followed, we have only the address. */
    if (call->values[field].bytes || !(call->layout->memory_fields >> field & 1))
        visit_value(trace_call_type(call, field), call->values[field], visit, data);
}
