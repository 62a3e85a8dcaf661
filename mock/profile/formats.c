/* A profile's formats are sorted by channel order, channel type and image type. */
#include "mock/profile/formats.h"

#include "base/suggestion.h"
#include "mock/profile/value.h"

#include <stdlib.h>
#include <strings.h>

enum {
    TYPE_COUNT = FORMATS_LAST_TYPE - FORMATS_FIRST_TYPE + 1,
    ALL_TYPES = (1 << TYPE_COUNT) - 1,
    MOST_FORMATS = 8192
};

/* Where the formats of one group in a file apply. */
struct use {
    unsigned types; /* a bit for each, from FORMATS_FIRST_TYPE */
    cl_mem_flags access;
};

static uint64_t format_rank(const struct profile_format *format)
{
    return (uint64_t)format->format.image_channel_order << 32 | format->format.image_channel_data_type;
}

static bool is_after(const struct profile_format *a, const struct profile_format *b)
{
    return format_rank(a) != format_rank(b) ? format_rank(a) > format_rank(b) : a->type > b->type;
}

bool formats_add(struct profile *profile, struct profile_format format)
{
    enum { STEP = 512 };
    struct profile_format *formats = profile->formats;
    size_t at = profile->format_count;
    while (at > 0 && is_after(&formats[at - 1], &format))
        at--;
    if (at > 0 && !is_after(&format, &formats[at - 1])) {
        formats[at - 1].access |= format.access;
        return true;
    }
    if (profile->format_count % STEP == 0)
        formats = reallocarray(formats, profile->format_count + STEP, sizeof format);
    if (!formats)
        return false;
    memmove(formats + at + 1, formats + at, (profile->format_count++ - at) * sizeof format);
    formats[at] = format;
    profile->formats = formats;
    return true;
}

void formats_forbid(struct profile *profile, cl_mem_object_type type, cl_mem_flags access)
{
    size_t kept = 0;
    for (size_t i = 0; i < profile->format_count; i++) {
        struct profile_format format = profile->formats[i];
        if (!type || format.type == type)
            format.access &= ~access;
        if (format.access)
            profile->formats[kept++] = format;
    }
    profile->format_count = kept;
}

static bool read_types(const json_t *list, unsigned *types, struct problem *problem)
{
    if (!json_is_array(list))
        return value_refuse(list, "a list", problem);
    *types = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        uint64_t type = 0;
        if (!value_number_from_json(&api_types[API_TYPE_MEM_TYPE], json_array_get(list, i), &type, problem))
            return false;
        if (type < FORMATS_FIRST_TYPE || type > FORMATS_LAST_TYPE)
            return value_refuse(json_array_get(list, i), "a type of image", problem);
        *types |= 1U << (type - FORMATS_FIRST_TYPE);
    }
    return true;
}

static bool read_access(const json_t *flags, cl_mem_flags *access, struct problem *problem)
{
    return value_number_from_json(&api_types[API_TYPE_MEM_FLAGS], flags, access, problem) &&
           ((*access && !(*access & ~(cl_mem_flags)FORMATS_ANY_ACCESS)) ||
            value_refuse(flags, "some of CL_MEM_READ_ONLY, _WRITE_ONLY, _READ_WRITE and _KERNEL_READ_AND_WRITE",
                         problem));
}

static bool read_order(struct profile *profile, struct use use, const char *name, const json_t *channel_types,
                       struct problem *problem)
{
    uint64_t order = 0;
    if (!value_number_from_text(&api_types[API_TYPE_CHANNEL_ORDER], name, &order, problem)) {
        struct suggestion suggestion = {.typed = name};
        suggestion_consider(&suggestion, "types");
        suggestion_consider(&suggestion, "access");
        return suggestion.text[0] && problem_set(problem, "no such key%s", suggestion.text);
    }
    if (!json_is_array(channel_types))
        return value_refuse(channel_types, "a list of channel types", problem);
    for (size_t i = 0; i < json_array_size(channel_types); i++) {
        uint64_t channel = 0;
        if (!value_number_from_json(&api_types[API_TYPE_CHANNEL_TYPE], json_array_get(channel_types, i), &channel,
                                    problem))
            return false;
        for (unsigned bit = 0; bit < TYPE_COUNT; bit++)
            if ((use.types >> bit & 1) &&
                !formats_add(profile, (struct profile_format){FORMATS_FIRST_TYPE + bit, use.access, {order, channel}}))
                return problem_set(problem, "out of memory");
        if (profile->format_count > MOST_FORMATS)
            return problem_set(problem, "there are over %d formats, counted once for each type of image", MOST_FORMATS);
    }
    return true;
}

static bool read_group(struct profile *profile, json_t *group, struct problem *problem)
{
    if (!json_is_object(group))
        return value_refuse(group, "an object such as {\"CL_RGBA\": [\"CL_FLOAT\"]}", problem);
    struct use use = {ALL_TYPES, FORMATS_ANY_ACCESS};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(group, key, value)
    {
        if ((strcasecmp(key, "types") == 0 && !read_types(value, &use.types, problem)) ||
            (strcasecmp(key, "access") == 0 && !read_access(value, &use.access, problem)))
            return problem_place(problem, key);
    }
    json_object_foreach(group, key, value)
    {
        if (strcasecmp(key, "types") != 0 && strcasecmp(key, "access") != 0 &&
            !read_order(profile, use, key, value, problem))
            return problem_place(problem, key);
    }
    return true;
}

bool formats_from_json(struct profile *profile, const json_t *groups, struct problem *problem)
{
    profile->format_count = 0;
    if (!json_is_array(groups) && !json_is_null(groups))
        return value_refuse(groups, "a list of groups of formats", problem);
    for (size_t i = 0; i < json_array_size(groups); i++)
        if (!read_group(profile, json_array_get(groups, i), problem))
            return false;
    return true;
}

/* The member of an object, which takes `empty` if it has none yet. */
static json_t *member_or_new(json_t *object, const char *key, json_t *empty)
{
    if (json_object_get(object, key))
        json_decref(empty);
    else
        json_object_set_new(object, key, empty);
    return json_object_get(object, key);
}

static json_t *empty_group(struct use use)
{
    json_t *types = json_array();
    for (unsigned bit = 0; bit < TYPE_COUNT; bit++)
        if (use.types >> bit & 1)
            json_array_append_new(types, value_number_to_json(&api_types[API_TYPE_MEM_TYPE], FORMATS_FIRST_TYPE + bit));
    return json_pack("{soso}", "types", types, "access",
                     value_number_to_json(&api_types[API_TYPE_MEM_FLAGS], use.access));
}

static void write_format(json_t *groups_by_use, struct use use, cl_image_format format)
{
    char key[48];
    snprintf(key, sizeof key, "%x %llx", use.types, (unsigned long long)use.access);
    json_t *group = member_or_new(groups_by_use, key, empty_group(use));
    const struct api_member *order = api_find_member(&api_types[API_TYPE_CHANNEL_ORDER], format.image_channel_order);
    snprintf(key, sizeof key, "0x%X", format.image_channel_order);
    json_array_append_new(member_or_new(group, order ? order->name : key, json_array()),
                          value_number_to_json(&api_types[API_TYPE_CHANNEL_TYPE], format.image_channel_data_type));
}

json_t *formats_to_json(const struct profile *profile)
{
    json_t *groups_by_use = json_object();
    for (size_t i = 0; i < profile->format_count; i++) {
        const struct profile_format *format = &profile->formats[i];
        struct use use = {0, format->access};
        for (const struct profile_format *each = profile->formats; each < profile->formats + profile->format_count;
             each++)
            if (format_rank(each) == format_rank(format) && each->access == use.access)
                use.types |= 1U << (each->type - FORMATS_FIRST_TYPE);
        /* The first of those types writes it for all. */
        if (use.types % (1U << (format->type - FORMATS_FIRST_TYPE)) == 0)
            write_format(groups_by_use, use, format->format);
    }
    json_t *groups = json_array();
    const char *key = NULL;
    json_t *group = NULL;
    json_object_foreach(groups_by_use, key, group)
    {
        json_array_append(groups, group);
    }
    json_decref(groups_by_use);
    return groups;
}
