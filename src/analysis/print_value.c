#include "analysis/print_value.h"

#include "analysis/print_untyped.h"
#include "analysis/varying.h"
#include "trace/read/items.h"

enum { SHORT_LIST = 64 };

struct subject {
    const struct trace_call *call;
    bool is_new;
};

static void print_address(struct printer *printer, uint64_t address)
{
    if (!address) {
        print_text(printer, printer->is_json ? "null" : "NULL");
        return;
    }
    print_quote(printer);
    if (printer->mentioned)
        print_text(printer, "ADDRESS");
    else
        print_hex(printer, address);
    print_quote(printer);
}

void print_object_name(struct printer *printer, const struct object *object)
{
    print_text(printer, object->type->name);
    print_text(printer, "#");
    if (printer->mentioned) {
        print_text(printer, PRINT_MENTION);
        g_ptr_array_add(printer->mentioned, (void *)object);
    } else {
        print_unsigned(printer, object->number);
    }
    if (object->name && object->type == &api_types[API_TYPE_KERNEL]) {
        print_text(printer, "<");
        print_text(printer, object->name);
        print_text(printer, ">");
    }
}

static void print_handle(struct printer *printer, struct subject subject, const struct api_type *type, uint64_t handle)
{
    const struct object *object =
        handle ? objects_find(&subject.call->process->objects, type, handle, subject.is_new) : NULL;
    if (!object) {
        print_address(printer, handle);
        return;
    }
    print_open(printer, COLOR_OBJECT);
    print_object_name(printer, object);
    if (handle != object->handle) {
        print_text(printer, "+");
        print_unsigned(printer, handle - object->handle);
    }
    print_close(printer);
}

void print_enum(struct printer *printer, const struct api_type *type, uint64_t number)
{
    const struct api_member *member = api_find_member(type, number);
    int64_t signed_number = word_signed(number, type->size);
    if (member)
        print_symbol(printer, member->name);
    else if (printer->is_json || signed_number < 10)
        print_signed(printer, signed_number);
    else
        print_hex(printer, number);
}

static void print_flags(struct printer *printer, const struct api_type *type, uint64_t bits)
{
    const struct api_member *exact = api_find_member(type, bits);
    if (exact || bits == 0) {
        print_symbol(printer, exact ? exact->name : "0");
        return;
    }
    print_quote(printer);
    for (const struct api_member *flag = type->members; flag < type->members + type->member_count; flag++) {
        if (flag->value && (bits & flag->value) == flag->value) {
            bits &= ~flag->value;
            print_text(printer, flag->name);
            print_text(printer, bits ? "|" : "");
        }
    }
    if (bits)
        print_hex(printer, bits);
    print_quote(printer);
}

static void print_version(struct printer *printer, uint64_t version)
{
    print_quote(printer);
    print_unsigned(printer, CL_VERSION_MAJOR(version));
    print_text(printer, ".");
    print_unsigned(printer, CL_VERSION_MINOR(version));
    print_text(printer, ".");
    print_unsigned(printer, CL_VERSION_PATCH(version));
    print_quote(printer);
}

static void print_value(struct printer *printer, struct subject subject, const struct api_type *type,
                        struct trace_value value);

static void print_label(struct printer *printer, const struct item *item)
{
    print_quote(printer);
    if (item->name)
        print_text(printer, item->name);
    else
        print_hex(printer, item->key);
    print_text(printer, printer->is_json ? "\":" : "=");
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as our types nest, whatever the trace holds */
static void print_items(struct printer *printer, struct subject subject, const struct api_type *type,
                        struct trace_value value)
{
    bool is_list = type->kind == API_KIND_ARRAY;
    print_text(printer, is_list ? "[" : "{");
    struct items items = items_of(type, value);
    struct item item;
    for (size_t count = 0; items_next(&items, &item); count++) {
        if (count > 0)
            print_text(printer, printer->is_json ? "," : ", ");
        if (count == SHORT_LIST && !printer->is_json && !printer->is_full) {
            print_text(printer, "...");
            break;
        }
        if (!is_list)
            print_label(printer, &item);
        if (item.value.bytes)
            print_value(printer, subject, item.type, item.value);
        else
            print_address(printer, item.value.word);
    }
    print_text(printer, is_list ? "]" : "}");
}

static void print_text_value(struct printer *printer, struct trace_value value)
{
    print_string(printer, value.bytes, strnlen((const char *)value.bytes, value.word));
}

/* NOLINTNEXTLINE(misc-no-recursion): see print_items() */
static void print_value(struct printer *printer, struct subject subject, const struct api_type *type,
                        struct trace_value value)
{
    bool is_number = type->kind < API_KIND_STRING;
    enum api_kind kind = is_number && value.bytes && (value.word == 0 || value.word > 8) ? API_KIND_BYTES
                         : !is_number && !value.bytes                                    ? API_KIND_ADDRESS
                                                                                         : type->kind;
    uint64_t number = trace_value_number(value) & word_mask(is_number ? type->size : 8);
    if (printer->mentioned && varying_is_address(subject.call, kind, value))
        kind = API_KIND_ADDRESS;
    switch (kind) {
    case API_KIND_UNSIGNED:
        print_unsigned(printer, number);
        break;
    case API_KIND_SIGNED:
        print_signed(printer, word_signed(number, type->size));
        break;
    case API_KIND_FLOAT:
        print_as(printer, "float", (struct trace_value){(const uint8_t *)&number, sizeof(float)});
        break;
    case API_KIND_HEX:
        print_quote(printer);
        print_hex(printer, number);
        print_quote(printer);
        break;
    case API_KIND_VERSION:
        print_version(printer, number);
        break;
    case API_KIND_ADDRESS:
    case API_KIND_CALLBACK:
        print_address(printer, number);
        break;
    case API_KIND_SVM:
    case API_KIND_HANDLE:
        print_handle(printer, subject, type, number);
        break;
    case API_KIND_ENUM:
        print_enum(printer, type, number);
        break;
    case API_KIND_FLAGS:
        print_flags(printer, type, number);
        break;
    case API_KIND_STRING:
        print_text_value(printer, value);
        break;
    case API_KIND_BYTES:
    case API_KIND_ANSWER:
        print_bytes(printer, value);
        break;
    case API_KIND_ARGUMENT:
        if (argument_is_handle(subject.call, value))
            print_handle(printer, subject, &api_types[API_TYPE_MEM], number);
        else
            print_argument(printer, subject.call, value);
        break;
    case API_KIND_COLOR:
        print_color(printer, subject.call, value);
        break;
    case API_KIND_ARRAY:
    case API_KIND_STRUCT:
    case API_KIND_RECORD:
    case API_KIND_PROPERTIES:
        print_items(printer, subject, type, value);
        break;
    }
}

void print_field(struct printer *printer, const struct trace_call *call, int field)
{
    struct trace_value value = call->values[field];
    if (printer->mentioned && varying_field(call, field))
        print_text(printer, "*");
    else if (!value.bytes && call->layout->memory_fields >> field & 1)
        print_address(printer, value.word);
    else
        print_value(printer, (struct subject){call, call->function->fields[field].creates},
                    trace_call_type(call, field), value);
}
