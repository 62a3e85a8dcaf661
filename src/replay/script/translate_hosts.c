/* Pointers to the host's end of a transfer. */
#include "replay/script/translate.h"

#include "api/pixel.h"
#include "replay/script/places.h"

static struct image_kind image_of(const struct step *step)
{
    const struct api_function *function = step->function;
    const struct entity *image = function->image >= 0 ? step->args[function->image].entity : NULL;
    if (image && image->memory && function->image != function->returned)
        return image->memory->image;
    int position = api_find_param(function, API_TYPE_IMAGE_FORMAT);
    cl_image_format format = {0};
    if (position >= 0 && step->args[position].number == sizeof format)
        memcpy(&format, step->args[position].bytes, sizeof format);
    return (struct image_kind){0, pixel_bytes(format) ? pixel_bytes(format) : PIXEL_MOST_BYTES};
}

static bool moves_nothing(const struct trace_call *call)
{
    int8_t extent = call->function->extent;
    struct trace_value value = extent < 0 ? (struct trace_value){NULL, 1} : call->values[extent];
    for (size_t i = 0; value.bytes && i < value.word / sizeof(size_t); i++)
        if (word_at(value.bytes, i) == 0)
            return true;
    return !value.bytes && value.word == 0;
}

struct operand translate_host(struct script *script, const struct step *step, uint64_t pointer)
{
    const struct trace_call *call = script->call;
    struct span span;
    if (moves_nothing(call))
        return places_spare(script, 1);
    if (!span_of_call(call->function, call->values, image_of(step), &span)) {
        script_flaw(script, "has sizes and pitches that describe no memory");
        return operand_number(0);
    }
    uint64_t skipped = span.address - pointer;
    uint64_t extent = span_extent(&span);
    /* A driver may take the last row of a new image for as long as the others. */
    uint64_t padded = call->function->extent >= 0 || span.pitch[1] >= SPAN_LIMIT / span.region[2]
                          ? extent
                          : word_max(extent, span.pitch[1] * span.region[2]);
    struct operand place =
        script_has_succeeded(script) ? places_find(script, span.address, extent, padded) : places_spare(script, padded);
    place.number -= place.entity ? skipped : 0;
    return place;
}

struct operand translate_copied(struct script *script, uint64_t address)
{
    struct span span = span_linear(address, trace_call_bytes(script->call));
    if (!script_has_succeeded(script) && !allocations_find(&script->allocations, address))
        return places_spare(script, span.region[0]);
    if (span.region[0] == 0)
        span = span_linear(address, 1);
    if (span_is_sound(&span))
        return places_find(script, address, span.region[0], span.region[0]);
    script_flaw(script, "has a size that describes no memory");
    return operand_number(0);
}
