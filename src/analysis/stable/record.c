#include "analysis/stable/record.h"

#include "analysis/print_call.h"
#include "analysis/print_value.h"
#include "base/hash.h"

static void free_identity(void *data)
{
    struct identity *identity = data;
    if (!identity->strands->options.keeps_text)
        g_array_append_val(identity->strands->free_places, identity->mention.place);
    g_free(identity);
}

static struct mention name_object(struct strands *strands, struct strand *maker, const struct object *object)
{
    if (strands->options.keeps_text) {
        if (!maker->object_counts)
            maker->object_counts = g_new0(uint32_t, API_TYPE_COUNT);
        return (struct mention){maker->index, ++maker->object_counts[object->type - api_types], true};
    }
    GArray *free_places = strands->free_places;
    if (free_places->len == 0)
        return (struct mention){strands->place_count++, strands->object_count, true};
    uint32_t place = g_array_index(free_places, uint32_t, free_places->len - 1);
    g_array_set_size(free_places, free_places->len - 1);
    return (struct mention){place, strands->object_count, true};
}

static struct identity *identify(struct strands *strands, const struct strand_group *group, struct strand *strand,
                                 struct object *object)
{
    if (!object->attached) {
        /* Any thread may be the first to find a platform or a device. */
        struct strand *maker = object->is_implicit ? group->strands->pdata[0] : strand;
        strands->object_count += 1 + (strands->object_count == UINT32_MAX); /* never 0 */
        struct identity *identity = object->attached = g_new(struct identity, 1);
        *identity =
            (struct identity){strands, maker, strands->object_count, name_object(strands, maker, object), 0, false};
        object->detach = free_identity;
    }
    return object->attached;
}

static uint64_t query_of(const struct trace_call *call)
{
    int count = call->function->param_count;
    return count < 2 ? 0 : trace_call_number(call, call->function->fields[count - 2].selector);
}

uint32_t record_kind(const struct trace_call *call)
{
    const struct api_function *function = call->function;
    const struct object *kernel = trace_call_object(call, function->kernel);
    uint64_t kind = step_mix(function->id < API_FUNCTION_COUNT ? function->id : g_str_hash(function->name), 1);
    kind = step_mix(kind, kernel && kernel->name ? g_str_hash(kernel->name) : 0);
    return (uint32_t)step_mix(step_mix(kind, trace_call_number(call, function->arg_index)), query_of(call));
}

static bool reads_unwritten(const struct trace_call *call, const GPtrArray *mentioned)
{
    if (call->function->moves != API_MOVES_READ && call->function->moves != API_MOVES_MAP)
        return false;
    for (size_t i = 0; i < mentioned->len; i++) {
        const struct object *object = mentioned->pdata[i];
        const struct identity *identity = object->attached;
        if (object->bytes)
            return identity && !identity->may_be_written && !object->parent;
    }
    return false;
}

/* New memory, and a map that is only for writing, may give any bytes. */
static uint64_t subject_of(const struct trace_call *call, const GPtrArray *mentioned)
{
    if (!(call->process->file.header.flags & TRACE_HAS_DATA) || reads_unwritten(call, mentioned))
        return 0;
    int flags = call->function->moves == API_MOVES_MAP ? api_find_param(call->function, API_TYPE_MAP_FLAGS) : -1;
    return flags >= 0 && !(trace_call_number(call, flags) & CL_MAP_READ) ? 0 : call->start_ns - call->process->shift_ns;
}

uint64_t record_make(struct strands *strands, const struct strand_group *group, struct strand *strand,
                     const struct trace_call *call)
{
    struct printer *printer = &strands->printer;
    printer->out.size = printer->mentioned->len = 0;
    print_bare_call(printer, call);
    struct trace_times times;
    if (trace_call_times(call, &times) && times.status != CL_COMPLETE) {
        print_text(printer, " device <failed: ");
        print_status(printer, times.status);
        print_text(printer, ">");
    }
    struct step step = {hash_bytes(printer->out.bytes, printer->out.size, 0), record_kind(call),
                        printer->mentioned->len, call->seq, subject_of(call, printer->mentioned)};
    struct blob *record = &strands->record;
    record->size = 0;
    step_add(record, &step);
    const struct api_function *function = call->function;
    bool may_write = !function->retains && !function->releases && function->moves != API_MOVES_READ && !query_of(call);
    for (size_t i = 0; i < step.mention_count; i++) {
        struct identity *identity = identify(strands, group, strand, printer->mentioned->pdata[i]);
        mention_add(record, identity->mention);
        identity->may_be_written |= may_write && !identity->mention.is_first;
        identity->mention.is_first = false;
    }
    trace_value_add(record, strands->options.keeps_text ? trace_value_of_blob(&printer->out) : (struct trace_value){0});
    return step.shape;
}
