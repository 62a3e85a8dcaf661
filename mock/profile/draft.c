#include "mock/profile/draft.h"

#include "mock/profile/value.h"

#include <stdlib.h>

bool draft_init(struct draft *draft)
{
    *draft = (struct draft){.layers = calloc(query_count() + 1, 1)};
    return draft->layers != NULL;
}

void draft_finish(struct draft *draft)
{
    profile_finish(&draft->profile);
    for (size_t i = 0; i < COUNT_OF(draft->files); i++)
        free(draft->files[i]);
    free(draft->layers);
}

unsigned draft_layer(const struct draft *draft, cl_uint key)
{
    return draft->layers[query_index(key)];
}

void draft_set(struct draft *draft, cl_uint key, const void *bytes, size_t size)
{
    draft->is_out_of_memory |= !profile_set(&draft->profile, key, bytes, size);
}

void draft_set_number(struct draft *draft, cl_uint key, uint64_t number)
{
    draft_set(draft, key, &number, query_of(key)->type->size);
}

bool draft_blame(const struct draft *draft, cl_uint key, struct problem *problem)
{
    unsigned layer = draft_layer(draft, key);
    problem_place(problem, query_of(key)->name);
    return problem_place(problem, draft->files[layer ? layer : draft->layer_count]);
}

/* Frees the blob. */
static void set_from_blob(struct draft *draft, cl_uint key, struct blob *blob)
{
    draft->is_out_of_memory |= blob->failed;
    if (!blob->failed)
        draft_set(draft, key, blob->bytes, blob->size);
    blob_free(blob);
}

static void add_feature(struct draft *draft, const char *name)
{
    if (profile_has(&draft->profile, name))
        return;
    size_t count = 0;
    const cl_name_version *features = profile_names(&draft->profile, CL_DEVICE_OPENCL_C_FEATURES, &count);
    cl_name_version feature = {0};
    snprintf(feature.name, sizeof feature.name, "%s", name);
    struct blob list = {0};
    blob_add(&list, features, count * sizeof feature);
    blob_add(&list, &feature, sizeof feature);
    set_from_blob(draft, CL_DEVICE_OPENCL_C_FEATURES, &list);
}

/* Returns false if it is there already. */
static bool add_word(struct draft *draft, cl_uint key, const char *name)
{
    const char *names = profile_text(&draft->profile, key);
    if (words_have(names, name))
        return false;
    struct blob text = {0};
    blob_add_text(&text, names);
    blob_add_text(&text, *names ? " " : "");
    blob_add(&text, name, strlen(name) + 1);
    set_from_blob(draft, key, &text);
    return true;
}

void draft_add_name(struct draft *draft, cl_uint key, const char *name)
{
    if (key == CL_DEVICE_OPENCL_C_FEATURES) {
        add_feature(draft, name);
        return;
    }
    /* A platform has what all of its devices have. */
    if (add_word(draft, key, name))
        add_word(draft, CL_PLATFORM_EXTENSIONS, name);
}

/* A string that loses nothing keeps the driver's own spacing. */
static void remove_words(struct draft *draft, cl_uint key, name_test *matches, const void *data)
{
    struct blob kept = {0};
    bool is_changed = false;
    for (struct word word = {profile_text(&draft->profile, key), 0}; word_next(&word);) {
        if (matches(word, data)) {
            is_changed = true;
            continue;
        }
        blob_add_text(&kept, kept.size ? " " : "");
        blob_add(&kept, word.start, word.length);
    }
    blob_add(&kept, "", 1);
    if (is_changed)
        set_from_blob(draft, key, &kept);
    blob_free(&kept);
}

void draft_remove_names(struct draft *draft, name_test *matches, const void *data)
{
    remove_words(draft, CL_PLATFORM_EXTENSIONS, matches, data);
    remove_words(draft, CL_DEVICE_EXTENSIONS, matches, data);
    size_t count = 0;
    size_t kept = 0;
    cl_name_version *features = profile_names(&draft->profile, CL_DEVICE_OPENCL_C_FEATURES, &count);
    for (size_t i = 0; i < count; i++)
        if (!matches((struct word){features[i].name, strlen(features[i].name)}, data))
            features[kept++] = features[i];
    if (kept < count)
        draft_set(draft, CL_DEVICE_OPENCL_C_FEATURES, features, kept * sizeof *features);
}
