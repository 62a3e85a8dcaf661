#include "analysis/print_untyped.h"

void print_scalar(struct printer *printer, const struct scalar *scalar, const uint8_t *bytes)
{
    uint64_t word = word_load(bytes, scalar->bytes);
    switch (scalar->kind) {
    case SCALAR_SIGNED:
        print_signed(printer, word_signed(word, scalar->bytes));
        break;
    case SCALAR_UNSIGNED:
        print_unsigned(printer, word);
        break;
    case SCALAR_REAL:
        print_real(printer, scalar_value(scalar, word), scalar->bytes < 8);
        break;
    }
}

bool print_as(struct printer *printer, const char *type_name, struct trace_value value)
{
    size_t lanes = 0;
    const struct scalar *scalar = scalar_parse(type_name, &lanes);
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
    return kernel ? kernel_params_at(kernel->params, index) : NULL;
}

static const char *argument_type(const struct trace_call *call)
{
    const struct kernel_param *param = argument_param(call);
    return param ? param->type_name : NULL;
}

/* Without a signature, an integer that equals a handle is taken for one. */
const struct object *argument_object(const struct trace_call *call, struct trace_value value)
{
    if (!value.bytes || value.word != sizeof(void *))
        return NULL;
    const struct kernel_param *param = argument_param(call);
    if (param && param->is_number)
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
