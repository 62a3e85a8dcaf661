#include "analysis/print_untyped.h"

#include <CL/cl_half.h>

struct scalar {
    const char *name;
    size_t bytes;
    enum { SIGNED, UNSIGNED, REAL } kind;
};

/* Finds "uint" in "uint4", and sets *lanes to 4. */
static const struct scalar *parse_type(const char *type_name, size_t *lanes)
{
    static const struct scalar scalars[] = {
        {"int", 4, SIGNED},  {"uint", 4, UNSIGNED},  {"float", 4, REAL},   {"double", 8, REAL},
        {"long", 8, SIGNED}, {"ulong", 8, UNSIGNED}, {"short", 2, SIGNED}, {"ushort", 2, UNSIGNED},
        {"char", 1, SIGNED}, {"uchar", 1, UNSIGNED}, {"half", 2, REAL},
    };
    for (const struct scalar *scalar = scalars; type_name && scalar < scalars + COUNT_OF(scalars); scalar++) {
        const char *rest = type_name;
        const char *letter = scalar->name;
        while (*letter && *letter == *rest)
            letter++, rest++;
        if (*letter)
            continue;
        for (*lanes = *rest ? 0 : 1; g_ascii_isdigit(*rest) && *lanes <= 16; rest++)
            *lanes = *lanes * 10 + (size_t)(*rest - '0');
        if (!*rest && *lanes >= 1 && *lanes <= 16)
            return scalar;
    }
    return NULL;
}

/* The sign is ours to apply: Khronos' function overflows an int for it. */
static float half_to_float(uint64_t bits)
{
    return (bits & 0x8000 ? -1.0F : 1.0F) * cl_half_to_float(bits & 0x7fff);
}

static void print_scalar(struct printer *printer, const struct scalar *scalar, const uint8_t *bytes)
{
    union {
        uint64_t word;
        float single;
        double twice;
    } number = {word_load(bytes, scalar->bytes)};
    switch (scalar->kind) {
    case SIGNED:
        print_signed(printer, word_signed(number.word, scalar->bytes));
        break;
    case UNSIGNED:
        print_unsigned(printer, number.word);
        break;
    case REAL:
        print_real(printer,
                   scalar->bytes == 8   ? number.twice
                   : scalar->bytes == 4 ? number.single
                                        : half_to_float(number.word),
                   scalar->bytes < 8);
        break;
    }
}

bool print_as(struct printer *printer, const char *type_name, struct trace_value value)
{
    size_t lanes = 0;
    const struct scalar *scalar = parse_type(type_name, &lanes);
    if (!scalar || value.word != scalar->bytes * (lanes == 3 ? 4 : lanes))
        return false;
    if (lanes == 1) {
        print_scalar(printer, scalar, value.bytes);
        return true;
    }
    for (size_t i = 0; i < lanes; i++) {
        print_text(printer, i == 0 ? "[" : printer->is_json ? "," : ", ");
        print_scalar(printer, scalar, value.bytes + i * scalar->bytes);
    }
    print_text(printer, "]");
    return true;
}

const struct kernel_param *argument_param(const struct trace_call *call)
{
    const struct api_function *function = call->function;
    const struct object *kernel = function->arg_index < 0 ? NULL : trace_call_object(call, function->kernel);
    uint64_t index = trace_call_number(call, function->arg_index);
    return kernel && kernel->params && index < kernel->params->len
               ? &g_array_index(kernel->params, struct kernel_param, index)
               : NULL;
}

static const char *argument_type(const struct trace_call *call)
{
    const struct kernel_param *param = argument_param(call);
    return param ? param->type_name : NULL;
}

/* Without a signature, an integer that equals a handle is taken for one. */
const struct object *argument_object(const struct trace_call *call, struct trace_value value)
{
    size_t lanes = 0;
    if (!value.bytes || value.word != sizeof(void *) || parse_type(argument_type(call), &lanes))
        return NULL;
    const struct object *object =
        objects_find(&call->process->objects, &api_types[API_TYPE_MEM], trace_value_number(value), false);
    return object && object->type != &api_types[API_TYPE_COMMAND] ? object : NULL; /* those may be small numbers */
}

bool argument_is_handle(const struct trace_call *call, struct trace_value value)
{
    if (value.word != sizeof(void *))
        return false;
    const char *type_name = argument_type(call);
    return (type_name && g_str_has_suffix(type_name, "*")) || argument_object(call, value);
}

/* Bits that would be a denormal or a NaN are surely an integer. Others are shown with both readings. */
static void print_guess(struct printer *printer, struct trace_value value)
{
    uint64_t bits = trace_value_number(value);
    int64_t integer = word_signed(bits, value.word);
    int64_t limit = INT64_C(1) << (value.word == 8 ? 52 : 23);
    if (integer > -limit && integer < limit) {
        print_signed(printer, value.word < 4 ? (int64_t)bits : integer);
        return;
    }
    bool is_json = printer->is_json;
    print_quote(printer);
    printer->is_json = false; /* all of it is inside one string */
    print_hex(printer, bits);
    print_text(printer, "<");
    print_signed(printer, integer);
    print_text(printer, " or ");
    print_as(printer, value.word == 8 ? "double" : "float", value);
    print_text(printer, ">");
    printer->is_json = is_json;
    print_quote(printer);
}

void print_argument(struct printer *printer, const struct trace_call *call, struct trace_value value)
{
    if (print_as(printer, argument_type(call), value))
        return;
    if (value.word == 1 || value.word == 2 || value.word == 4 || value.word == 8)
        print_guess(printer, value);
    else
        print_bytes(printer, value);
}

void print_color(struct printer *printer, const struct trace_call *call, struct trace_value value)
{
    const struct object *image = trace_call_object(call, call->function->image);
    cl_channel_type type = image ? image->format.image_channel_data_type : 0;
    const char *type_name = type >= CL_SIGNED_INT8 && type <= CL_SIGNED_INT32       ? "int4"
                            : type >= CL_UNSIGNED_INT8 && type <= CL_UNSIGNED_INT32 ? "uint4"
                            : value.word == sizeof(float)                           ? "float"
                                                                                    : "float4";
    if (!type || !print_as(printer, type_name, value))
        print_bytes(printer, value);
}
