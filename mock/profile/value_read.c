#include "mock/profile/value.h"

#include "base/size_unit.h"
#include "base/suggestion.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

bool problem_place(struct problem *problem, const char *place)
{
    struct problem inner = *problem;
    return problem_set(problem, "%s: %s", place, inner.text);
}

bool value_refuse(const json_t *json, const char *expected, struct problem *problem)
{
    char text[80] = "";
    bool is_short = json_dumpb(json, text, sizeof text - 1, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12)) < sizeof text;
    const char *kind = json_is_string(json) ? "this long string" : json_is_array(json) ? "this list" : "this object";
    return problem_set(problem, "expected %s, not %s", expected, is_short ? text : kind);
}

static const char *expectation(const struct api_type *type)
{
    return type == &api_types[API_TYPE_BOOL] ? "true or false"
           : type->kind == API_KIND_VERSION  ? "a version such as \"1.2.0\""
           : type->kind == API_KIND_ENUM     ? "the name of a constant"
           : type->kind == API_KIND_FLAGS    ? "a list of flags"
                                             : "a whole number from 0 up, or a size such as \"64K\"";
}

/* Decimal or hexadecimal, with K, M, G or T for powers of 1024. */
static bool parse_number(const char *text, uint64_t *number)
{
    char *rest = NULL;
    errno = 0;
    *number = strtoull(text, &rest, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    if (!isdigit((unsigned char)*text) || errno)
        return false;
    uint64_t unit = size_unit_bytes(rest);
    return unit && !__builtin_mul_overflow(*number, unit, number);
}

static bool parse_version(const char *text, uint64_t *number)
{
    static const unsigned long limits[] = {CL_VERSION_MAJOR_MASK, CL_VERSION_MINOR_MASK, CL_VERSION_PATCH_MASK};
    unsigned long parts[] = {0, 0, 0};
    for (size_t i = 0; i < COUNT_OF(parts) && isdigit((unsigned char)*text); i++) {
        char *end = NULL;
        parts[i] = strtoul(text, &end, 10);
        *number = CL_MAKE_VERSION(parts[0], parts[1], parts[2]);
        if (parts[i] > limits[i] || *end != '.')
            return parts[i] <= limits[i] && !*end && i > 0;
        text = end + 1;
    }
    return false;
}

static bool refuse_name(const struct api_type *type, const char *name, struct problem *problem)
{
    struct suggestion suggestion = {.typed = name};
    char names[640] = "";
    for (size_t i = 0; i < type->member_count; i++) {
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "; there are ", type->members[i].name);
        suggestion_consider(&suggestion, type->members[i].name);
    }
    return problem_set(problem, "no constant here is named '%s'%s", name, suggestion.text[0] ? suggestion.text : names);
}

static bool parse_name(const struct api_type *type, const char *name, uint64_t *number, struct problem *problem)
{
    for (size_t i = 0; i < type->member_count; i++) {
        if (strcasecmp(type->members[i].name, name) == 0) {
            *number = type->members[i].value;
            return true;
        }
    }
    return parse_number(name, number) || refuse_name(type, name, problem);
}

static bool parse_flags(const struct api_type *type, const char *text, uint64_t *number, struct problem *problem)
{
    static const char separators[] = "|, ";
    for (*number = 0; *(text += strspn(text, separators)); text += strcspn(text, separators)) {
        char name[128] = "";
        uint64_t flag = 0;
        memcpy(name, text, word_min(strcspn(text, separators), sizeof name - 1));
        if (!parse_name(type, name, &flag, problem))
            return false;
        *number |= flag;
    }
    return true;
}

static bool check_range(const struct api_type *type, uint64_t number, struct problem *problem)
{
    uint64_t most = type == &api_types[API_TYPE_BOOL] ? CL_TRUE : word_mask(type->size);
    return number <= most || problem_set(problem, "%llu is over %llu, the most that fits here",
                                         (unsigned long long)number, (unsigned long long)most);
}

bool value_number_from_text(const struct api_type *type, const char *text, uint64_t *number, struct problem *problem)
{
    bool ok = false;
    if (type->kind == API_KIND_FLAGS)
        ok = parse_flags(type, text, number, problem);
    else if (type->kind == API_KIND_ENUM)
        ok = parse_name(type, text, number, problem);
    else
        ok = (type->kind == API_KIND_VERSION ? parse_version(text, number) : parse_number(text, number)) ||
             problem_set(problem, "expected %s, not \"%.80s\"", expectation(type), text);
    return ok && check_range(type, *number, problem);
}

static bool read_scalar(const struct api_type *type, const json_t *json, uint64_t *number, struct problem *problem)
{
    double real = json_real_value(json);
    if (json_is_string(json))
        return value_number_from_text(type, json_string_value(json), number, problem);
    if (json_is_boolean(json) && type == &api_types[API_TYPE_BOOL])
        *number = json_is_true(json);
    else if (json_is_integer(json) && json_integer_value(json) >= 0)
        *number = (uint64_t)json_integer_value(json);
    else if (json_is_real(json) && type->kind != API_KIND_VERSION && real >= 0 && real <= 0x1p53 &&
             real == (double)(uint64_t)real)
        *number = (uint64_t)real;
    else
        return value_refuse(json, expectation(type), problem);
    return check_range(type, *number, problem);
}

bool value_number_from_json(const struct api_type *type, const json_t *json, uint64_t *number, struct problem *problem)
{
    if (!json_is_array(json) || type->kind != API_KIND_FLAGS)
        return read_scalar(type, json, number, problem);
    *number = 0;
    for (size_t i = 0; i < json_array_size(json); i++) {
        uint64_t flags = 0;
        if (!read_scalar(type, json_array_get(json, i), &flags, problem))
            return false;
        *number |= flags;
    }
    return true;
}

/* Pairs of hexadecimal digits, which dashes may group as in a UUID. */
static bool read_bytes(const json_t *json, struct blob *bytes, struct problem *problem)
{
    const char *at = json_string_value(json);
    for (; at && isxdigit((unsigned char)at[0]) && isxdigit((unsigned char)at[1]); at += 2 + (at[2] == '-'))
        blob_add(bytes, &(uint8_t){(uint8_t)strtoul((char[]){at[0], at[1], '\0'}, NULL, 16)}, 1);
    return (at && !*at) || value_refuse(json, "pairs of hexadecimal digits in a string", problem);
}

static bool read_member(const struct api_member *member, const json_t *json, uint8_t *structure,
                        struct problem *problem)
{
    uint64_t number = 0;
    if (member->type->kind != API_KIND_STRING) {
        if (!value_number_from_json(member->type, json, &number, problem))
            return problem_place(problem, member->name);
        memcpy(structure + member->value, &number, member->size);
        return true;
    }
    if (!json_is_string(json) || json_string_length(json) >= member->size)
        return value_refuse(json, "a short string", problem) || problem_place(problem, member->name);
    memcpy(structure + member->value, json_string_value(json), json_string_length(json));
    return true;
}

/* Members that are left out are 0. A string stands for a structure that has only its first member, a name. */
static bool read_struct(const struct api_type *type, const json_t *json, struct blob *bytes, struct problem *problem)
{
    if (!blob_reserve(bytes, type->size))
        return true;
    uint8_t *structure = memset(bytes->bytes + bytes->size, 0, type->size);
    bytes->size += type->size;
    if (json_is_string(json) && type->members->type->kind == API_KIND_STRING)
        return read_member(type->members, json, structure, problem);
    if (!json_is_object(json))
        return value_refuse(json, "an object", problem);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)json, name, value)
    {
        const struct api_member *member = type->members;
        while (member < type->members + type->member_count && strcasecmp(member->name, name) != 0)
            member++;
        if (member == type->members + type->member_count)
            return refuse_name(type, name, problem);
        if (!read_member(member, value, structure, problem))
            return false;
    }
    return true;
}

static bool read_one(const struct api_type *type, const json_t *json, struct blob *bytes, struct problem *problem)
{
    uint64_t number = 0;
    if (type->kind == API_KIND_STRUCT)
        return read_struct(type, json, bytes, problem);
    if (type->kind == API_KIND_BYTES)
        return read_bytes(json, bytes, problem);
    if (type->kind == API_KIND_STRING) {
        if (!json_is_string(json))
            return value_refuse(json, "a string", problem);
        blob_add(bytes, json_string_value(json), json_string_length(json) + 1);
        return true;
    }
    if (!value_number_from_json(type, json, &number, problem))
        return false;
    blob_add(bytes, &number, type->size);
    return true;
}

bool value_from_json(const struct api_type *type, const json_t *json, struct blob *bytes, struct problem *problem)
{
    if (type->kind != API_KIND_ARRAY)
        return read_one(type, json, bytes, problem);
    if (!json_is_array(json))
        return value_refuse(json, "a list", problem);
    for (size_t i = 0; i < json_array_size(json); i++)
        if (!read_one(type->element, json_array_get(json, i), bytes, problem))
            return false;
    return true;
}
