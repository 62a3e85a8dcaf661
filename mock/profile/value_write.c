#include "mock/profile/value.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static json_t *write_hex(uint64_t number)
{
    return json_sprintf("0x%" PRIX64, number);
}

static json_t *write_flags(const struct api_type *type, uint64_t flags)
{
    json_t *names = json_array();
    for (const struct api_member *each = type->members; each < type->members + type->member_count; each++) {
        if (each->value && (flags & each->value) == each->value) {
            json_array_append_new(names, json_string(each->name));
            flags &= ~each->value;
        }
    }
    if (flags)
        json_array_append_new(names, write_hex(flags));
    return names;
}

json_t *value_number_to_json(const struct api_type *type, uint64_t number)
{
    if (type == &api_types[API_TYPE_BOOL])
        return json_boolean(number);
    if (type->kind == API_KIND_FLAGS)
        return write_flags(type, number);
    if (type->kind == API_KIND_VERSION)
        return json_sprintf("%u.%u.%u", CL_VERSION_MAJOR((cl_version)number), CL_VERSION_MINOR((cl_version)number),
                            CL_VERSION_PATCH((cl_version)number));
    const struct api_member *constant = type->kind == API_KIND_ENUM ? api_find_member(type, number) : NULL;
    if (constant)
        return json_string(constant->name);
    /* Jansson's integers are signed. */
    bool is_decimal =
        number == 0 || ((type->kind == API_KIND_UNSIGNED || type->kind == API_KIND_SIGNED) && number <= INT64_MAX);
    return is_decimal ? json_integer((json_int_t)number) : write_hex(number);
}

/* A driver's strings need not be UTF-8, which JSON's must. */
static json_t *write_string(const char *bytes, size_t size)
{
    char *text = strndup(bytes, size);
    json_t *json = json_string(text);
    for (char *at = text; at && *at && !json; at++)
        *at = (char)(*at & 0x80 ? '?' : *at);
    json = json ? json : json_string(text);
    free(text);
    return json;
}

static json_t *write_bytes(const uint8_t *bytes, size_t size)
{
    char *text = calloc(2 * size + 1, 1);
    for (size_t i = 0; text && i < size; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
    json_t *json = json_string(text);
    free(text);
    return json;
}

static json_t *write_scalar(const struct api_type *type, const void *bytes, size_t size)
{
    if (type->kind == API_KIND_STRING)
        return write_string(bytes, size);
    if (type->kind == API_KIND_BYTES)
        return write_bytes(bytes, size);
    /* Drivers disagree about the width of some numbers. */
    bool is_number = type->kind < API_KIND_STRING && size > 0 && size <= sizeof(uint64_t);
    return is_number ? value_number_to_json(type, word_load(bytes, word_min(size, type->size))) : NULL;
}

static json_t *write_one(const struct api_type *type, const uint8_t *bytes, size_t size)
{
    if (type->kind != API_KIND_STRUCT)
        return write_scalar(type, bytes, size);
    json_t *object = size == type->size ? json_object() : NULL;
    for (const struct api_member *each = type->members; object && each < type->members + type->member_count; each++)
        json_object_set_new(object, each->name, write_scalar(each->type, bytes + each->value, each->size));
    return object;
}

json_t *value_to_json(const struct api_type *type, const void *bytes, size_t size)
{
    if (type->kind != API_KIND_ARRAY)
        return write_one(type, bytes, size);
    size_t step = type->element->size;
    json_t *list = size % step == 0 ? json_array() : NULL;
    for (size_t at = 0; list && at < size; at += step)
        json_array_append_new(list, write_one(type->element, (const uint8_t *)bytes + at, step));
    return list;
}
