/* Profiles, and clinfo's output. What loads must give the same answers after it has been written and loaded again. */
#include "harness.h"

#include "mock/profile/write.h"

#include <glib.h>

static void write_and_compare(const struct profile *profile)
{
    json_t *json = profile_to_json(profile);
    g_autofree char *text = json_dumps(json, 0);
    json_decref(json);
    g_assert_nonnull(text);
    struct problem problem;
    struct profiles again = {0};
    if (!profiles_add_text(&again, "written", text, strlen(text), &problem))
        g_error("%s", problem.text);
    g_assert_cmpuint(again.items->answer_count, ==, profile->answer_count);
    g_assert_cmpuint(again.items->format_count, ==, profile->format_count);
    for (const struct profile_answer *each = profile->answers; each < profile->answers + profile->answer_count;
         each++) {
        const struct profile_answer *other = profile_find(again.items, each->key);
        if (!other || other->size != each->size || (each->size && memcmp(other->bytes, each->bytes, each->size) != 0))
            g_error("the answer to 0x%x has changed", each->key);
    }
    profiles_finish(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct problem problem = {""};
    struct profiles profiles = {0};
    if (profiles_add(&profiles, harness_save(data, size), &problem))
        write_and_compare(profiles.items);
    else
        g_assert_true(problem.text[0]);
    profiles_finish(&profiles);
    return 0;
}
