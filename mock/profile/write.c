#include "mock/profile/write.h"

#include "mock/profile/formats.h"
#include "mock/profile/layer.h"
#include "mock/profile/value.h"

json_t *profile_to_json(const struct profile *profile)
{
    json_t *object = json_pack("{sisnssss}", "format_version", LAYER_FORMAT_VERSION, "extends", "description",
                               profile->description, "origin", profile->is_captured ? "captured" : "constructed");
    for (size_t i = 0; i < query_count(); i++) {
        const struct api_member *query = query_at(i);
        const struct profile_answer *answer = profile_find(profile, query->value);
        json_t *value = answer ? value_to_json(query->type, answer->bytes, answer->size) : NULL;
        /* A query that is merely left out would answer 0. */
        if (value || query_is_due(profile, query))
            json_object_set_new(object, query->name, value ? value : json_null());
    }
    json_t *macros = json_array();
    for (size_t i = 0; i < profile->macro_count; i++)
        json_array_append_new(macros, json_string(profile->macros[i]));
    json_object_set_new(object, "macros", macros);
    if (profile->build_options)
        json_object_set_new(object, "build_options", json_string(profile->build_options));
    if (profile->refused_build_options)
        json_object_set_new(object, "refused_build_options", json_string(profile->refused_build_options));
    if (profile->reserved_local_bytes)
        json_object_set_new(object, "reserved_local_bytes", json_integer((json_int_t)profile->reserved_local_bytes));
    if (profile->reserved_constant_bytes)
        json_object_set_new(object, "reserved_constant_bytes",
                            json_integer((json_int_t)profile->reserved_constant_bytes));
    if (profile->kernel_group_size)
        json_object_set_new(object, "kernel_work_group_size", json_integer((json_int_t)profile->kernel_group_size));
    if (profile->needs_local_size)
        json_object_set_new(object, "needs_local_size", json_true());
    json_object_set_new(object, "image_formats", formats_to_json(profile));
    return object;
}
