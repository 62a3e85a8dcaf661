#include "mock/profile/layer.h"

#include "base/files.h"
#include "base/suggestion.h"
#include "mock/profile/formats.h"
#include "mock/profile/value.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

struct layer {
    struct draft *draft;
    unsigned seen; /* a bit for each of own_keys */
    bool states_values;
    const char *origin;
};

static json_t *member_in_any_case(json_t *object, const char *name)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value)
    {
        if (strcasecmp(key, name) == 0)
            return value;
    }
    return NULL;
}

bool layer_find_base(json_t *object, const char **base, struct problem *problem)
{
    const json_t *version = member_in_any_case(object, "format_version");
    if (version && json_integer_value(version) < 1)
        return value_refuse(version, "1", problem) || problem_place(problem, "format_version");
    if (json_integer_value(version) > LAYER_FORMAT_VERSION)
        return problem_set(problem, "format_version: %lld is newer than the %d that this cltap reads; update cltap",
                           json_integer_value(version), LAYER_FORMAT_VERSION);
    const json_t *extends = member_in_any_case(object, "extends");
    *base = extends ? json_string_value(extends) : PROFILE_DEFAULT;
    if (*base ? **base != '\0' : json_is_null(extends))
        return true;
    return value_refuse(extends, "a built-in profile's name, a file or null", problem) ||
           problem_place(problem, "extends");
}

static bool read_description(struct layer *layer, const json_t *json, struct problem *problem)
{
    if (!json_is_string(json))
        return json_is_null(json) || value_refuse(json, "a string", problem);
    layer->draft->profile.description = strdup(json_string_value(json));
    return true;
}

static bool read_origin(struct layer *layer, const json_t *json, struct problem *problem)
{
    layer->origin = json_string_value(json);
    return json_is_null(json) ||
           (layer->origin && (!strcasecmp(layer->origin, "captured") || !strcasecmp(layer->origin, "constructed"))) ||
           value_refuse(json, "\"captured\" or \"constructed\"", problem);
}

static bool read_formats(struct layer *layer, const json_t *json, struct problem *problem)
{
    layer->states_values = true;
    layer->draft->formats_layer = layer->draft->layer_count;
    return formats_from_json(&layer->draft->profile, json, problem);
}

static bool is_macro(const char *text)
{
    const char *end = text;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    return end > text && !isdigit((unsigned char)*text) && (!*end || *end == '=') && !strpbrk(text, "\r\n") &&
           !path_has_suffix(text, "\\");
}

static bool read_macros(struct layer *layer, const json_t *json, struct problem *problem)
{
    struct profile *profile = &layer->draft->profile;
    if (!json_is_array(json) && !json_is_null(json))
        return value_refuse(json, "a list", problem);
    if (json_array_size(json) > DRAFT_MOST_NAMES)
        return problem_set(problem, "there are more than %d", DRAFT_MOST_NAMES);
    layer->states_values = true;
    while (profile->macro_count)
        free(profile->macros[--profile->macro_count]);
    free(profile->macros);
    profile->macros = calloc(json_array_size(json) + 1, sizeof *profile->macros);
    for (size_t i = 0; i < json_array_size(json); i++) {
        const char *text = json_string_value(json_array_get(json, i));
        if (!text || !is_macro(text))
            return value_refuse(json_array_get(json, i), "\"NAME\" or \"NAME=VALUE\" on one line", problem);
        if (!profile->macros || !(profile->macros[profile->macro_count++] = strdup(text)))
            return problem_set(problem, "out of memory");
    }
    return true;
}

static bool read_words(struct layer *layer, const json_t *json, char **words, struct problem *problem)
{
    if (!json_is_string(json) && !json_is_null(json))
        return value_refuse(json, "a string such as \"-O2 -O3\"", problem);
    layer->states_values = true;
    free(*words);
    *words = json_is_null(json) ? NULL : strdup(json_string_value(json));
    return json_is_null(json) || *words || problem_set(problem, "out of memory");
}

static bool read_build_options(struct layer *layer, const json_t *json, struct problem *problem)
{
    return read_words(layer, json, &layer->draft->profile.build_options, problem);
}

static bool read_refused_options(struct layer *layer, const json_t *json, struct problem *problem)
{
    return read_words(layer, json, &layer->draft->profile.refused_build_options, problem);
}

/* Written as the answer to the query `like` would be. */
static bool read_number(struct layer *layer, const char *like, const json_t *json, uint64_t *number,
                        struct problem *problem)
{
    layer->states_values = true;
    *number = 0;
    return json_is_null(json) || value_number_from_json(query_named(like)->type, json, number, problem);
}

static bool read_reserved_local(struct layer *layer, const json_t *json, struct problem *problem)
{
    return read_number(layer, "CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE", json, &layer->draft->profile.reserved_local_bytes,
                       problem);
}

static bool read_reserved_constant(struct layer *layer, const json_t *json, struct problem *problem)
{
    return read_number(layer, "CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE", json,
                       &layer->draft->profile.reserved_constant_bytes, problem);
}

static bool read_kernel_group_size(struct layer *layer, const json_t *json, struct problem *problem)
{
    return read_number(layer, "CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE", json, &layer->draft->profile.kernel_group_size,
                       problem);
}

static bool read_needs_local_size(struct layer *layer, const json_t *json, struct problem *problem)
{
    uint64_t number = 0;
    bool ok = read_number(layer, "CL_DEVICE_AVAILABLE", json, &number, problem);
    layer->draft->profile.needs_local_size = number;
    return ok;
}

static const struct {
    const char *name;
    bool (*read)(struct layer *layer, const json_t *json, struct problem *problem); /* NULL if not read here */
} own_keys[] = {
    {"format_version", NULL},
    {"extends", NULL},
    {"description", read_description},
    {"origin", read_origin},
    {"macros", read_macros},
    {"image_formats", read_formats},
    {"mock_cannot", NULL},
    {"build_options", read_build_options},
    {"refused_build_options", read_refused_options},
    {"reserved_local_bytes", read_reserved_local},
    {"reserved_constant_bytes", read_reserved_constant},
    {"kernel_work_group_size", read_kernel_group_size},
    {"needs_local_size", read_needs_local_size},
};

static bool refuse_key(const char *key, struct problem *problem)
{
    struct suggestion suggestion = {.typed = key};
    for (size_t i = 0; i < COUNT_OF(own_keys); i++)
        suggestion_consider(&suggestion, own_keys[i].name);
    for (size_t i = 0; i < query_count(); i++)
        suggestion_consider(&suggestion, query_at(i)->name);
    return problem_set(problem, "no such key%s",
                       suggestion.text[0] ? suggestion.text : "; `cltap profile show " PROFILE_DEFAULT "` has them");
}

/* Extensions are easier to edit as a list than as one long string. */
static bool join_names(const json_t *list, struct blob *text, struct problem *problem)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *name = json_array_get(list, i);
        if (!json_is_string(name))
            return value_refuse(name, "the name of an extension", problem);
        blob_add_text(text, i ? " " : "");
        blob_add_text(text, json_string_value(name));
    }
    blob_add(text, "", 1);
    return true;
}

static bool read_answer(struct layer *layer, const struct api_member *query, const json_t *json,
                        struct problem *problem)
{
    struct draft *draft = layer->draft;
    uint8_t *stated_in = &draft->layers[query_index(query->value)];
    if (query_is_mocks(query))
        return problem_set(problem, "the mock answers this itself; leave it out");
    if (*stated_in == draft->layer_count)
        return problem_set(problem, "this key is given twice");
    *stated_in = draft->layer_count;
    layer->states_values = true;
    if (json_is_null(json)) {
        profile_remove(&draft->profile, query->value);
        return true;
    }
    struct blob bytes = {0};
    bool ok = json_is_array(json) && path_has_suffix(query->name, "_EXTENSIONS")
                  ? join_names(json, &bytes, problem)
                  : value_from_json(query->type, json, &bytes, problem);
    if (ok && bytes.size > DRAFT_LARGEST_ANSWER)
        ok = problem_set(problem, "this answer has %zu bytes; the limit is 64 KiB", bytes.size);
    if (ok && (bytes.failed || !profile_set(&draft->profile, query->value, bytes.bytes, bytes.size)))
        ok = problem_set(problem, "out of memory");
    blob_free(&bytes);
    return ok;
}

static bool read_key(struct layer *layer, const char *key, const json_t *json, struct problem *problem)
{
    for (size_t i = 0; i < COUNT_OF(own_keys); i++) {
        if (strcasecmp(own_keys[i].name, key) != 0)
            continue;
        if (layer->seen >> i & 1)
            return problem_set(problem, "this key is given twice");
        layer->seen |= 1U << i;
        return !own_keys[i].read || own_keys[i].read(layer, json, problem);
    }
    const struct api_member *query = query_named(key);
    return query ? read_answer(layer, query, json, problem) : refuse_key(key, problem);
}

bool layer_apply(struct draft *draft, const char *file, json_t *object, struct problem *problem)
{
    struct profile *profile = &draft->profile;
    draft->files[++draft->layer_count] = strdup(file);
    if (!draft->files[draft->layer_count])
        return problem_set(problem, "out of memory");
    free(profile->description);
    profile->description = NULL;
    struct layer layer = {.draft = draft};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value)
    {
        if (!read_key(&layer, key, value, problem))
            return problem_place(problem, key);
    }
    bool says_captured = layer.origin && strcasecmp(layer.origin, "captured") == 0;
    if (draft->layer_count == 1)
        profile->is_captured = says_captured;
    else if (layer.states_values || (layer.origin && !says_captured))
        profile->is_captured = false;
    return true;
}
