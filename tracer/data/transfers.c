#include "tracer/data/transfers.h"

#include "api/role.h"
#include "tracer/data/allocations.h"
#include "tracer/data/holders.h"
#include "tracer/data/ranges.h"
#include "tracer/probe.h"
#include "tracer/record.h"

#include <stdlib.h>

struct mapping {
    struct range range;
    struct span span;
    uint64_t owner; /* the serial of its memory object; 0 for SVM */
    bool is_writable;
};

static struct range *mappings;

/* Fine-grained memory has its own notes, and a device's may not be there to read. */
static bool is_host_memory(const struct span *span)
{
    switch (allocations_kind_at(span->address)) {
    case MEMORY_HOST:
        return true;
    case MEMORY_FINE:
        return false;
    case MEMORY_DEVICE:
        break;
    }
    const struct mapping *mapping = NULL;
    while ((mapping = ranges_next(mappings, span->address, 1, mapping)))
        if (mapping->range.end >= span->address + span_extent(span))
            return true;
    return false;
}

bool transfers_linear_span(const struct call *call, int pointer, struct span *span)
{
    if (pointer < 0 || call->function->extent < 0)
        return false;
    *span = span_linear(call->args[pointer], call->args[call->function->extent]);
    return span->address && span_is_sound(span);
}

struct image_kind transfers_ask_image_kind(const struct call *call, uint64_t image)
{
    return (struct image_kind){
        (cl_mem_object_type)probe_number(call, (struct question){API_clGetMemObjectInfo, image, 0, CL_MEM_TYPE}),
        probe_number(call, (struct question){API_clGetImageInfo, image, 0, CL_IMAGE_ELEMENT_SIZE})};
}

bool transfers_host_span(struct call *call, bool has_returned, struct image_kind image, struct span *span)
{
    const struct api_function *function = call->function;
    struct trace_value values[API_MAX_FIELDS] = {0};
    for (int i = 0; i < function->field_count; i++) {
        const struct api_field *field = &function->fields[i];
        if (field->passing == API_IN_WORD || (field->passing == API_IN_MEMORY && field->count < 0))
            values[i] = record_input(call, field, call->args[i], NULL);
        else if (has_returned && (field->passing == API_OUT || field->passing == API_RETURNED))
            values[i] = record_output(call, function, i);
    }
    return span_of_call(function, values, image, span);
}

static bool host_span(struct call *call, bool has_returned, struct span *span)
{
    const struct api_function *function = call->function;
    uint64_t image = function->image < 0                       ? 0
                     : function->image < function->param_count ? call->args[function->image]
                                                               : call->result;
    return transfers_host_span(call, has_returned, holders_image_kind(image), span);
}

static bool find_target(struct call *call, struct span *span)
{
    const struct api_function *function = call->function;
    if (function->moves == API_MOVES_COPY)
        return transfers_linear_span(call, api_find_param(function, API_TYPE_SVM), span) && is_host_memory(span);
    return function->moves == API_MOVES_READ && host_span(call, false, span) && is_host_memory(span);
}

static bool takes_host_data(const struct call *call)
{
    int flags = api_find_param(call->function, API_TYPE_MEM_FLAGS);
    if (flags < 0)
        return call->function->moves == API_MOVES_WRITE;
    /* With Qualcomm's flag, the pointer leads to a descriptor. */
    return call->args[flags] & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR) &&
           !(call->args[flags] & CL_MEM_EXT_HOST_PTR_QCOM);
}

static bool find_source(struct call *call, struct span *span)
{
    if (call->function->moves == API_MOVES_COPY)
        return transfers_linear_span(call, api_find_param(call->function, API_TYPE_CSVM), span) && is_host_memory(span);
    return takes_host_data(call) && host_span(call, true, span) && is_host_memory(span);
}

bool transfers_begin(struct call *call, struct usage *usage)
{
    struct span span;
    /* Already now, since another thread may see an earlier read end while this one overwrites its result. */
    bool has_target = find_target(call, &span);
    if (has_target)
        result_expect(call, &usage->result, &span, true);
    switch (call->function->moves) {
    case API_MOVES_WRITE:
    case API_MOVES_READ:
    case API_MOVES_MAP:
        return true;
    case API_MOVES_COPY:
        return has_target || find_source(call, &span);
    case API_MOVES_NOTHING:
    case API_MOVES_FILL:
    case API_MOVES_COUNT:
        break;
    }
    return false;
}

/* A map and an unmap name their memory object, or their SVM pointer, first after the queue. */
static uint64_t owner_of(const struct call *call)
{
    return role_leads_to_memory(call->function->fields[1].type) ? holders_serial(call, call->args[1]) : 0;
}

static void accept_map(struct call *call, struct usage *usage)
{
    const struct api_function *function = call->function;
    struct span span;
    bool has_span = function->returned >= 0
                        ? host_span(call, true, &span)
                        : transfers_linear_span(call, api_find_param(function, API_TYPE_SVM), &span);
    if (!has_span || allocations_kind_at(span.address) == MEMORY_FINE)
        return;
    cl_map_flags flags = call->args[api_find_param(function, API_TYPE_MAP_FLAGS)];
    result_expect(call, &usage->result, &span, !(flags & CL_MAP_WRITE_INVALIDATE_REGION));
    struct mapping *mapping = data_allocate(call, sizeof *mapping);
    if (!mapping)
        return;
    /* Drivers take no flags as both. */
    *mapping = (struct mapping){.span = span, .owner = owner_of(call), .is_writable = flags != CL_MAP_READ};
    ranges_add(&mappings, &mapping->range, span.address, span_extent(&span));
}

void transfers_accept(struct call *call, struct usage *usage, struct blob *drafts)
{
    const struct api_function *function = call->function;
    struct span span;
    if (function->moves == API_MOVES_MAP) {
        accept_map(call, usage);
    } else if (find_source(call, &span)) {
        bool was_read = function->blocking >= 0 && call->args[function->blocking];
        usage->source = span;
        usage_draft_source(call, usage, call->start_ns, was_read ? TRUST_STEADY : TRUST_DOUBTFUL, drafts);
    }
}

/* The next of the maps that an unmap may mean. */
static struct mapping *next_meant(const struct call *call, struct mapping *mapping)
{
    uint64_t owner = owner_of(call);
    uint64_t address = call->args[owner ? 2 : 1];
    while ((mapping = ranges_next(mappings, address, 1, mapping)))
        if (mapping->owner == owner && mapping->span.address == address)
            break;
    return mapping;
}

/* If one address is mapped several times, nothing says which map ends. We keep the writable ones for last. */
static struct mapping *find_ending(const struct call *call)
{
    struct mapping *first = next_meant(call, NULL);
    struct mapping *mapping = first;
    while (mapping && mapping->is_writable)
        mapping = next_meant(call, mapping);
    return mapping ? mapping : first;
}

void transfers_begin_unmap(const struct call *call, struct blob *drafts)
{
    const struct mapping *widest = NULL;
    for (struct mapping *each = NULL; (each = next_meant(call, each));) {
        results_lose(each->span.address, span_extent(&each->span));
        if (each->is_writable && (!widest || span_bytes(&each->span) > span_bytes(&widest->span)))
            widest = each;
    }
    /* A map that has not completed is a result that is still expected, and so gets no note. */
    if (widest)
        results_draft_around(call, drafts, (struct trace_note){.kind = TRACE_NOTE_WRITTEN, .span = widest->span},
                             TRUST_DOUBTFUL);
}

static void remove_mapping(struct mapping *mapping)
{
    ranges_remove(&mappings, &mapping->range);
    free(mapping);
}

void transfers_accept_unmap(const struct call *call)
{
    struct mapping *mapping = find_ending(call);
    if (mapping)
        remove_mapping(mapping);
}

void transfers_lose(uint64_t address, uint64_t bytes)
{
    if (bytes == 0)
        return;
    results_lose(address, bytes);
    for (struct mapping *mapping = NULL; (mapping = ranges_next(mappings, address, bytes, NULL));)
        remove_mapping(mapping);
}

void transfers_forget(void)
{
    mappings = NULL;
}
