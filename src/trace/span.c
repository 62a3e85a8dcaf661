#include "trace/span.h"

/* a * b + c, or SPAN_LIMIT if that is less. */
static uint64_t scale(uint64_t a, uint64_t b, uint64_t c)
{
    uint64_t result = 0;
    bool overflows = __builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result);
    return overflows ? SPAN_LIMIT : word_min(result, SPAN_LIMIT);
}

bool span_is_sound(const struct span *span)
{
    const uint64_t *region = span->region;
    if (!region[0] || !region[1] || !region[2])
        return false;
    uint64_t slice_extent = scale(region[1] - 1, span->pitch[0], region[0]);
    return (region[1] == 1 || span->pitch[0] >= region[0]) && (region[2] == 1 || span->pitch[1] >= slice_extent) &&
           scale(region[2] - 1, span->pitch[1], slice_extent) < SPAN_LIMIT && span->address <= UINT64_MAX - SPAN_LIMIT;
}

uint64_t span_address(const struct span *span, uint64_t offset)
{
    uint64_t row = offset / span->region[0];
    return span->address + row / span->region[1] * span->pitch[1] + row % span->region[1] * span->pitch[0] +
           offset % span->region[0];
}

size_t span_run_bytes(const struct span *span, uint64_t offset, size_t bytes)
{
    return span_extent(span) == span_bytes(span) ? bytes : word_min(bytes, span->region[0] - offset % span->region[0]);
}

const uint8_t *span_gather(const struct span *span, uint64_t offset, size_t bytes, uint8_t *spare)
{
    if (span_run_bytes(span, offset, bytes) == bytes)
        return word_pointer(span_address(span, offset));
    for (size_t done = 0, run = 0; done < bytes; done += run) {
        run = span_run_bytes(span, offset + done, bytes - done);
        memcpy(spare + done, word_pointer(span_address(span, offset + done)), run);
    }
    return spare;
}

void span_scatter(const struct span *span, uint64_t offset, size_t bytes, const uint8_t *from)
{
    for (size_t done = 0, run = 0; done < bytes; done += run) {
        run = span_run_bytes(span, offset + done, bytes - done);
        memcpy(word_pointer(span_address(span, offset + done)), from + done, run);
    }
}

/* Whether the span has a byte from `start` on and before `end`. */
static bool has_byte_in(const struct span *span, uint64_t start, uint64_t end)
{
    if (start <= span->address)
        return span->address < end;
    uint64_t offset = start - span->address;
    uint64_t slice = span->region[2] > 1 ? word_min(offset / span->pitch[1], span->region[2] - 1) : 0;
    uint64_t slice_start = slice * span->pitch[1];
    uint64_t row = span->region[1] > 1 ? word_min((offset - slice_start) / span->pitch[0], span->region[1] - 1) : 0;
    uint64_t row_start = slice_start + row * span->pitch[0];
    if (offset < row_start + span->region[0])
        return true;
    if (row + 1 < span->region[1])
        return span->address + row_start + span->pitch[0] < end;
    return slice + 1 < span->region[2] && span->address + slice_start + span->pitch[1] < end;
}

bool span_overlaps(const struct span *a, const struct span *b)
{
    if (!span_is_sound(a) || !span_is_sound(b))
        return false;
    const struct span *few = span_runs(a) <= span_runs(b) ? a : b;
    uint64_t run_bytes = span_runs(few) == 1 ? span_bytes(few) : few->region[0];
    for (uint64_t offset = 0; offset < span_bytes(few); offset += run_bytes) {
        uint64_t start = span_address(few, offset);
        if (has_byte_in(few == a ? b : a, start, start + run_bytes))
            return true;
    }
    return false;
}

static uint64_t number_named(const struct api_function *function, const struct trace_value *values, const char *name)
{
    int position = api_find_named(function, name);
    return position < 0 ? 0 : trace_value_number(values[position]);
}

bool span_image_desc(const struct api_function *function, const struct trace_value *values, cl_image_desc *desc)
{
    int position = api_find_param(function, API_TYPE_IMAGE_DESC);
    if (position >= 0) {
        bool is_whole = values[position].bytes && values[position].word == sizeof *desc;
        if (is_whole)
            memcpy(desc, values[position].bytes, sizeof *desc);
        return is_whole;
    }
    *desc = (cl_image_desc){
        .image_type = api_find_named(function, "image_depth") < 0 ? CL_MEM_OBJECT_IMAGE2D : CL_MEM_OBJECT_IMAGE3D,
        .image_width = number_named(function, values, "image_width"),
        .image_height = number_named(function, values, "image_height"),
        .image_depth = number_named(function, values, "image_depth"),
        .image_row_pitch = number_named(function, values, "image_row_pitch"),
        .image_slice_pitch = number_named(function, values, "image_slice_pitch"),
    };
    return function->host >= 0 && api_find_named(function, "image_width") >= 0;
}

void span_image_region(const cl_image_desc *desc, size_t region[3])
{
    cl_mem_object_type type = desc->image_type;
    bool has_rows =
        type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY || type == CL_MEM_OBJECT_IMAGE3D;
    region[0] = desc->image_width;
    region[1] = has_rows ? desc->image_height : type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? desc->image_array_size : 1;
    region[2] = type == CL_MEM_OBJECT_IMAGE3D         ? desc->image_depth
                : type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? desc->image_array_size
                                                      : 1;
}

/* A pitch of 0 means that there are no gaps. The rows of a 1D array are its layers, and are a slice's pitch apart. */
static struct span span_of_region(const size_t region[3], uint64_t row_pitch, uint64_t slice_pitch,
                                  struct image_kind image)
{
    struct span span = {0, {scale(region[0], image.element_bytes, 0), region[1], region[2]}, {row_pitch, slice_pitch}};
    if (image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY && slice_pitch)
        span.pitch[0] = slice_pitch;
    if (!span.pitch[0])
        span.pitch[0] = span.region[0];
    if (!span.pitch[1])
        span.pitch[1] = scale(span.region[1], span.pitch[0], 0);
    return span;
}

bool span_take_triple(struct trace_value value, size_t triple[3])
{
    bool is_whole = value.bytes && value.word == 3 * sizeof *triple;
    if (is_whole)
        memcpy(triple, value.bytes, value.word);
    return is_whole;
}

bool span_of_call(const struct api_function *function, const struct trace_value *values, struct image_kind image,
                  struct span *span)
{
    int8_t pointer = function->moves == API_MOVES_MAP ? function->returned : function->host;
    int8_t extent = function->extent;
    size_t region[3];
    size_t origin[3] = {0};
    cl_image_desc desc;
    if (pointer < 0)
        return false;
    if (extent < 0) {
        if (!span_image_desc(function, values, &desc))
            return false;
        span_image_region(&desc, region);
        image.type = desc.image_type;
        *span = span_of_region(region, desc.image_row_pitch, desc.image_slice_pitch, image);
    } else if (function->host_pitch < 0) {
        *span = span_linear(0, trace_value_number(values[extent]));
    } else {
        if (!span_take_triple(values[extent], region) ||
            (function->host_origin >= 0 && !span_take_triple(values[function->host_origin], origin)))
            return false;
        *span = span_of_region(region, trace_value_number(values[function->host_pitch]),
                               trace_value_number(values[function->host_pitch + 1]),
                               function->image < 0 ? (struct image_kind){CL_MEM_OBJECT_BUFFER, 1} : image);
    }
    uint64_t skipped = scale(origin[2], span->pitch[1], scale(origin[1], span->pitch[0], origin[0]));
    span->address = values[pointer].word + skipped;
    return values[pointer].word && skipped < SPAN_LIMIT && span->address >= skipped && span_is_sound(span);
}
