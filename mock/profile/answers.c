/* A profile's answers are sorted by key, and each has a NUL after its bytes. */
#include "mock/profile/answers.h"

#include "base/words.h"

#include <stdlib.h>

/* Where the key is, or would be. */
static size_t position_of(const struct profile *profile, cl_uint key)
{
    size_t low = 0;
    for (size_t high = profile->answer_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (profile->answers[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct profile_answer *profile_find(const struct profile *profile, cl_uint key)
{
    size_t at = position_of(profile, key);
    return at < profile->answer_count && profile->answers[at].key == key ? &profile->answers[at] : NULL;
}

uint64_t profile_number(const struct profile *profile, cl_uint key)
{
    const struct profile_answer *answer = profile_find(profile, key);
    return answer ? word_load(answer->bytes, answer->size) : 0;
}

const char *profile_text(const struct profile *profile, cl_uint key)
{
    const struct profile_answer *answer = profile_find(profile, key);
    return answer ? answer->bytes : "";
}

cl_name_version *profile_names(const struct profile *profile, cl_uint key, size_t *count)
{
    const struct profile_answer *answer = profile_find(profile, key);
    *count = answer ? answer->size / sizeof(cl_name_version) : 0;
    return answer ? answer->bytes : NULL;
}

bool profile_has(const struct profile *profile, const char *name)
{
    size_t count = 0;
    const cl_name_version *features = profile_names(profile, CL_DEVICE_OPENCL_C_FEATURES, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(features[i].name, name) == 0)
            return true;
    return words_have(profile_text(profile, CL_DEVICE_EXTENSIONS), name);
}

void profile_remove(struct profile *profile, cl_uint key)
{
    if (!profile_find(profile, key))
        return;
    size_t at = position_of(profile, key);
    free(profile->answers[at].bytes);
    profile->answer_count--;
    memmove(profile->answers + at, profile->answers + at + 1, (profile->answer_count - at) * sizeof *profile->answers);
}

bool profile_set(struct profile *profile, cl_uint key, const void *bytes, size_t size)
{
    enum { STEP = 64 };
    struct profile_answer *answers = profile->answers;
    if (profile->answer_count % STEP == 0)
        answers = reallocarray(answers, profile->answer_count + STEP, sizeof *answers);
    if (!answers)
        return false;
    profile->answers = answers;
    char *copy = calloc(size + 1, 1);
    if (!copy)
        return false;
    if (size)
        memcpy(copy, bytes, size);
    profile_remove(profile, key);
    size_t at = position_of(profile, key);
    memmove(answers + at + 1, answers + at, (profile->answer_count++ - at) * sizeof *answers);
    answers[at] = (struct profile_answer){key, size, copy};
    return true;
}

void profile_finish(struct profile *profile)
{
    for (size_t i = 0; i < profile->answer_count; i++)
        free(profile->answers[i].bytes);
    for (size_t i = 0; i < profile->macro_count; i++)
        free(profile->macros[i]);
    free(profile->answers);
    free(profile->macros);
    free(profile->build_options);
    free(profile->refused_build_options);
    free(profile->formats);
    free(profile->name);
    free(profile->description);
    *profile = (struct profile){0};
}

bool word_next(struct word *word)
{
    static const char separators[] = " ;\t\r\n";
    word->start += word->length;
    word->start += strspn(word->start, separators);
    word->length = strcspn(word->start, separators);
    return word->length > 0;
}

bool word_is(struct word word, const char *name)
{
    return strncmp(word.start, name, word.length) == 0 && !name[word.length];
}

bool words_have(const char *words, const char *name)
{
    for (struct word word = {words ? words : "", 0}; word_next(&word);)
        if (word_is(word, name))
            return true;
    return false;
}
