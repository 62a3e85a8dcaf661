/* From names and files to finished profiles. */
#include "base/files.h"
#include "mock/profile/clinfo.h"
#include "mock/profile/formats.h"
#include "mock/profile/layer.h"
#include "mock/profile/settle.h"
#include "mock/profile/source.h"
#include "mock/profile/value.h"

#include <errno.h>
#include <stdlib.h>

static bool add_clinfo_device(struct draft *draft, const struct source *source, json_t *device, struct problem *problem)
{
    struct source lender;
    bool ok = source_init(&lender, PROFILE_DEFAULT, NULL, problem) &&
              formats_from_json(&draft->profile, json_object_get(lender.json, "image_formats"), problem) &&
              layer_apply(draft, source->name, device, problem);
    source_finish(&lender);
    return ok || problem_place(problem, source->name);
}

static bool add_clinfo_base(struct draft *draft, const struct source *source, struct problem *problem)
{
    json_t *devices = clinfo_to_profiles(source->json);
    bool ok = json_array_size(devices) == 1
                  ? add_clinfo_device(draft, source, json_array_get(devices, 0), problem)
                  : problem_set(problem, "%s: extends: %s has %zu devices; list one with `clinfo --json -d P:D`",
                                source->extender->name, source->name, json_array_size(devices));
    json_decref(devices);
    return ok;
}

/* Adds what the source extends, then the source. */
static bool add_layers(struct draft *draft, const struct source *source, struct problem *problem)
{
    struct source bases[DRAFT_MOST_LAYERS - 1];
    size_t count = 0;
    const struct source *layer = source;
    bool ok = true;
    while (ok && !clinfo_is_output(layer->json)) {
        const char *name = NULL;
        ok = layer_find_base(layer->json, &name, problem) || problem_place(problem, layer->name);
        if (!ok || !name)
            break;
        if (count == COUNT_OF(bases)) {
            ok = problem_set(problem, "%s: extends: over %d profiles extend each other", source->name,
                             DRAFT_MOST_LAYERS);
        } else {
            ok = source_init(&bases[count], name, layer, problem);
            layer = &bases[count++];
        }
    }
    for (; ok && layer; layer = layer->extender)
        ok = clinfo_is_output(layer->json)
                 ? add_clinfo_base(draft, layer, problem)
                 : layer_apply(draft, layer->name, layer->json, problem) || problem_place(problem, layer->name);
    while (count)
        source_finish(&bases[--count]);
    return ok;
}

/* Moves the draft's profile to the end of the list. */
static bool keep(struct profiles *profiles, struct draft *draft, const char *path, struct problem *problem)
{
    struct profile *profile = &draft->profile;
    const char *name = basename(path);
    if (profiles->count == PROFILES_MOST)
        return problem_set(problem, "%s: the mock has at most %d devices", path, PROFILES_MOST);
    profile->name = strndup(name, strlen(name) - (path_has_suffix(name, ".json") ? strlen(".json") : 0));
    if (!profile->description)
        profile->description = strdup("");
    struct profile *items = profile->name && profile->description && !draft->is_out_of_memory
                                ? reallocarray(profiles->items, profiles->count + 1, sizeof *items)
                                : NULL;
    if (!items)
        return problem_set(problem, "out of memory");
    profiles->items = items;
    items[profiles->count++] = *profile;
    *profile = (struct profile){0};
    return true;
}

/* `device` is one from clinfo's output, or NULL for a profile file. */
static bool add_profile(struct profiles *profiles, const struct source *source, json_t *device, struct problem *problem)
{
    struct draft draft;
    bool ok = (draft_init(&draft) || problem_set(problem, "out of memory")) &&
              (device ? add_clinfo_device(&draft, source, device, problem) : add_layers(&draft, source, problem)) &&
              settle(&draft, problem) && keep(profiles, &draft, source->name, problem);
    draft_finish(&draft);
    return ok;
}

static bool add_clinfo_profiles(struct profiles *profiles, const struct source *source, struct problem *problem)
{
    json_t *devices = clinfo_to_profiles(source->json);
    bool ok = json_array_size(devices) > 0 || problem_set(problem, "%s: clinfo found no device", source->name);
    if (json_array_size(devices) > PROFILES_MOST)
        ok = problem_set(problem, "%s: it lists more than %d devices", source->name, PROFILES_MOST);
    for (size_t i = 0; ok && i < json_array_size(devices); i++)
        ok = add_profile(profiles, source, json_array_get(devices, i), problem);
    json_decref(devices);
    return ok;
}

bool profiles_add(struct profiles *profiles, const char *name, struct problem *problem)
{
    struct source source;
    bool ok = source_init(&source, name, NULL, problem) &&
              (clinfo_is_output(source.json) ? add_clinfo_profiles(profiles, &source, problem)
                                             : add_profile(profiles, &source, NULL, problem));
    source_finish(&source);
    return ok;
}

bool profiles_add_text(struct profiles *profiles, const char *name, const char *json, size_t size,
                       struct problem *problem)
{
    struct source source;
    bool ok = source_init_text(&source, name, json, size, problem) && add_profile(profiles, &source, NULL, problem);
    source_finish(&source);
    return ok;
}

bool profiles_load(struct profiles *profiles, const char *list, struct problem *problem)
{
    int saved_errno = errno;
    *profiles = (struct profiles){0};
    char *names = strdup(list && list[strspn(list, ":")] ? list : PROFILE_DEFAULT);
    bool ok = names || problem_set(problem, "out of memory");
    char *rest = NULL;
    for (char *name = ok ? strtok_r(names, ":", &rest) : NULL; ok && name; name = strtok_r(NULL, ":", &rest))
        ok = profiles_add(profiles, name, problem);
    free(names);
    errno = saved_errno;
    return ok;
}

void profiles_finish(struct profiles *profiles)
{
    for (size_t i = 0; i < profiles->count; i++)
        profile_finish(&profiles->items[i]);
    free(profiles->items);
    *profiles = (struct profiles){0};
}
