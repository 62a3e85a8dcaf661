/* The platform's and the device's queries, as the keys of a profile. */
#pragma once

#include "api/api.h"
#include "mock/profile/profile.h"

/* The platform's come first. NULL after the last. */
const struct api_member *query_at(size_t index);
size_t query_count(void);
size_t query_index(cl_uint key);

static inline const struct api_member *query_of(cl_uint key)
{
    return query_at(query_index(key));
}

/* In any letter case. NULL if there is none. */
const struct api_member *query_named(const char *name);

bool query_is_platforms(cl_uint key);

/* Whether the mock answers it, whatever the profile. */
bool query_is_mocks(const struct api_member *query);

/* Whether the profile's version has it in its core; whether that version or one of the extensions has it. */
bool query_is_core(const struct profile *profile, cl_uint key);
bool query_is_offered(const struct profile *profile, const struct api_member *query);

/* Whether the profile has to answer it: it is offered, and in the core of some version. */
bool query_is_due(const struct profile *profile, const struct api_member *query);

/* Says what it takes to be offered, and returns false. */
bool query_tell_needs(const struct api_member *query, struct problem *problem);
