#include "mock/profile/clinfo.h"

#include "mock/profile/queries.h"
#include "mock/profile/value.h"

#include <stdlib.h>

bool clinfo_is_output(const json_t *json)
{
    return json_is_array(json_object_get(json, "platforms"));
}

/* Flags and versions are objects, with the number beside its meaning. */
static json_t *raw_number(const json_t *value)
{
    json_t *raw = json_object_get(value, "raw");
    return raw ? raw : json_object_get(value, " raw ");
}

static json_t *convert_names(json_t *versions_by_name)
{
    json_t *list = json_array();
    const char *name = NULL;
    json_t *version = NULL;
    json_object_foreach(versions_by_name, name, version)
    {
        json_array_append_new(list, json_pack("{sssO*}", "name", name, "version", raw_number(version)));
    }
    return list;
}

/* "PCI-E, 0000:00:06.0" has the members of its structure in order, in hexadecimal. */
static json_t *convert_address(const struct api_type *type, const char *text)
{
    json_t *object = json_object();
    const char *separator = strchr(text, ' ');
    for (size_t i = 0; separator && *separator && i < type->member_count; i++) {
        char *end = NULL;
        json_object_set_new(object, type->members[i].name, json_integer(strtoll(separator + 1, &end, 16)));
        separator = end;
    }
    return object;
}

/* An empty list of constants is one zero, which clinfo names whatever the type. */
static json_t *convert_list(const json_t *list)
{
    json_t *converted = json_array();
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *element = json_array_get(list, i);
        bool is_none = json_is_string(element) && strcmp(json_string_value(element), "CL_NONE") == 0;
        json_array_append_new(converted, is_none ? json_integer(0) : json_incref(element));
    }
    return converted;
}

static json_t *convert(const struct api_type *type, json_t *value)
{
    const char *text = json_string_value(value);
    if (text && *text == '<' && strstr(text, ": error "))
        return json_null();
    if (text && type == &api_types[API_TYPE_PCI_BUS_INFO])
        return convert_address(type, text);
    if (json_is_object(value) && type == &api_types[API_TYPE_NAME_VERSION_ARRAY])
        return convert_names(value);
    if (json_is_array(value))
        return convert_list(value);
    return json_incref(raw_number(value) ? raw_number(value) : value);
}

/* clinfo has forms of its own for some vendors' structures, which we leave out. A core value that cannot be
 * read stays, so that the user hears of it. */
static bool is_wanted(const struct api_member *query, const json_t *value)
{
    static const struct profile latest_core = {.platform_version = OPENCL(3, 0), .version = OPENCL(3, 0)};
    if (query_is_core(&latest_core, query->value))
        return true;
    struct blob bytes = {0};
    struct problem problem;
    bool is_readable = value_from_json(query->type, value, &bytes, &problem);
    blob_free(&bytes);
    return is_readable;
}

static void add_answers(json_t *profile, json_t *answers)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(answers, key, value)
    {
        const struct api_member *query = query_named(key);
        json_t *converted = query && !query_is_mocks(query) ? convert(query->type, value) : NULL;
        if (converted && is_wanted(query, converted))
            json_object_set(profile, query->name, converted);
        json_decref(converted);
    }
}

json_t *clinfo_to_profiles(const json_t *output)
{
    const json_t *platforms = json_object_get(output, "platforms");
    json_t *profiles = json_array();
    for (size_t i = 0; i < json_array_size(platforms); i++) {
        const json_t *devices = json_object_get(json_array_get(json_object_get(output, "devices"), i), "online");
        for (size_t j = 0; j < json_array_size(devices) && json_array_size(profiles) <= PROFILES_MOST; j++) {
            json_t *profile = json_pack("{ssss}", "origin", "captured", "description",
                                        "From clinfo, which lists no image formats: these are " PROFILE_DEFAULT "'s");
            add_answers(profile, json_array_get(platforms, i));
            add_answers(profile, json_array_get(devices, j));
            json_array_append_new(profiles, profile);
        }
    }
    return profiles;
}
