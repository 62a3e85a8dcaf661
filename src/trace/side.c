#include "trace/side.h"

#include <stdio.h>

static int8_t find_joined(const struct api_function *function, const char *prefix, const char *name)
{
    char joined[32];
    snprintf(joined, sizeof joined, "%s%s", prefix, name);
    return (int8_t)api_find_named(function, joined);
}

static struct side side_of(const struct api_function *function, int8_t memory, const char *prefix)
{
    const char *rectangle = !*prefix && function->host_origin >= 0 ? "buffer_" : prefix;
    return (struct side){memory, find_joined(function, prefix, "offset"), find_joined(function, rectangle, "origin"),
                         find_joined(function, rectangle, "row_pitch")};
}

void sides_of(const struct api_function *function, struct side *source, struct side *target)
{
    *source = *target = (struct side){-1, -1, -1, -1};
    /* A creation has an extent too, and an advice or a migration moves nothing that one could see. */
    bool is_recorded = api_find_param(function, API_TYPE_SYNC_POINT) >= 0;
    if (function->extent < 0 || (function->moves == API_MOVES_NOTHING && !is_recorded))
        return;
    for (int8_t i = 0; i < function->param_count; i++) {
        const struct api_field *field = &function->fields[i];
        if (field->type->family != &api_types[API_TYPE_MEM] && field->type->kind != API_KIND_SVM)
            continue;
        if (strncmp(field->name, "src_", 4) == 0)
            *source = side_of(function, i, "src_");
        else if (strncmp(field->name, "dst_", 4) == 0)
            *target = side_of(function, i, "dst_");
        else if (function->moves == API_MOVES_READ || function->moves == API_MOVES_MAP)
            *source = side_of(function, i, "");
        else
            *target = side_of(function, i, "");
    }
}

static bool take_small_triple(struct trace_value value, uint64_t triple[3])
{
    return span_take_triple(value, triple) && (triple[0] | triple[1] | triple[2]) < UINT64_C(1) << 40;
}

static uint64_t linear_bytes(const struct api_function *function, const struct trace_value *values,
                             uint64_t element_bytes)
{
    struct span packed = {0};
    if (function->fields[function->extent].type->kind != API_KIND_ARRAY)
        return trace_value_number(values[function->extent]);
    return take_small_triple(values[function->extent], packed.region) ? span_bytes(&packed) * element_bytes : 0;
}

bool side_span(const struct api_function *function, const struct trace_value *values, const struct side *side,
               struct image_kind image, const struct span *layout, uint64_t element_bytes, struct span *span)
{
    uint64_t origin[3] = {0};
    if (side->origin < 0) {
        *span = span_linear(side->offset < 0 ? 0 : trace_value_number(values[side->offset]),
                            linear_bytes(function, values, element_bytes));
        return true;
    }
    if (!take_small_triple(values[side->origin], origin) || !take_small_triple(values[function->extent], span->region))
        return false;
    span->region[0] *= image.element_bytes;
    span->pitch[0] = layout->pitch[0];
    span->pitch[1] = layout->pitch[1];
    if (image.type == CL_MEM_OBJECT_BUFFER) {
        if (side->pitch < 0)
            return false;
        uint64_t row_pitch = trace_value_number(values[side->pitch]);
        uint64_t slice_pitch = trace_value_number(values[side->pitch + 1]);
        span->pitch[0] = row_pitch ? row_pitch : span->region[0];
        span->pitch[1] = slice_pitch ? slice_pitch : span->pitch[0] * span->region[1];
    }
    double rough = (double)origin[2] * (double)span->pitch[1] + (double)origin[1] * (double)span->pitch[0];
    span->address = origin[2] * span->pitch[1] + origin[1] * span->pitch[0] + origin[0] * image.element_bytes;
    return rough < (double)SPAN_LIMIT;
}

struct span side_image_layout(const cl_image_desc *desc, uint64_t element_bytes, bool is_within)
{
    size_t region[3];
    span_image_region(desc, region);
    uint64_t row_bytes = region[0] < SPAN_LIMIT ? region[0] * element_bytes : 0;
    uint64_t pitch = is_within && desc->image_row_pitch ? desc->image_row_pitch : row_bytes;
    return (struct span){0, {row_bytes, region[1], region[2]}, {pitch, pitch * region[1]}};
}
