/* Reading and changing a profile's answers, while it is put together. */
#pragma once

#include "mock/profile/profile.h"

/* Copies the bytes, which may be the old answer's. Returns false if memory ran out. */
bool profile_set(struct profile *profile, cl_uint key, const void *bytes, size_t size);
void profile_remove(struct profile *profile, cl_uint key);
void profile_finish(struct profile *profile);

/* An answer that is a list of cl_name_version; empty if there is none. */
cl_name_version *profile_names(const struct profile *profile, cl_uint key, size_t *count);

/* One of the names in a string such as CL_DEVICE_EXTENSIONS. */
struct word {
    const char *start;
    size_t length;
};

/* Steps to the next one. Begin with {text}. */
bool word_next(struct word *word);
bool word_is(struct word word, const char *name);

/* Whether the string has that name. NULL has none. */
bool words_have(const char *words, const char *name);
