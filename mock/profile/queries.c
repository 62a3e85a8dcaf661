#include "mock/profile/queries.h"

#include "api/query_origins.h"
#include "base/files.h"
#include "base/words.h"
#include "mock/profile/answers.h"

#include <strings.h>

#define PLATFORM_INFO (&api_types[API_TYPE_PLATFORM_INFO])
#define DEVICE_INFO (&api_types[API_TYPE_DEVICE_INFO])

size_t query_count(void)
{
    return PLATFORM_INFO->member_count + DEVICE_INFO->member_count;
}

const struct api_member *query_at(size_t index)
{
    if (index < PLATFORM_INFO->member_count)
        return &PLATFORM_INFO->members[index];
    return index < query_count() ? &DEVICE_INFO->members[index - PLATFORM_INFO->member_count] : NULL;
}

size_t query_index(cl_uint key)
{
    bool is_platforms = query_is_platforms(key);
    const struct api_type *type = is_platforms ? PLATFORM_INFO : DEVICE_INFO;
    const struct api_member *query = api_find_member(type, key);
    return query ? (size_t)(query - type->members) + (is_platforms ? 0 : PLATFORM_INFO->member_count) : query_count();
}

const struct api_member *query_named(const char *name)
{
    /* Its name before OpenCL 2.0. */
    if (strcasecmp(name, "CL_DEVICE_QUEUE_PROPERTIES") == 0)
        return query_of(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES);
    /* Its name since OpenCL 3.1. */
    if (strcasecmp(name, "CL_DEVICE_MAX_WORK_GROUP_SIZES") == 0)
        return query_of(CL_DEVICE_MAX_WORK_ITEM_SIZES);
    for (size_t i = 0; i < query_count(); i++)
        if (strcasecmp(query_at(i)->name, name) == 0)
            return query_at(i);
    return NULL;
}

bool query_is_platforms(cl_uint key)
{
    return api_find_member(PLATFORM_INFO, key) != NULL;
}

bool query_is_mocks(const struct api_member *query)
{
    return !api_query_is_trait(query);
}

static cl_version version_for(const struct profile *profile, cl_uint key)
{
    return query_is_platforms(key) ? profile->platform_version : profile->version;
}

bool query_is_core(const struct profile *profile, cl_uint key)
{
    return api_query_is_core(key, version_for(profile, key));
}

bool query_is_offered(const struct profile *profile, const struct api_member *query)
{
    cl_version version = version_for(profile, query->value);
    return api_query_is_defined(query, version, profile_text(profile, CL_DEVICE_EXTENSIONS)) ||
           (query_is_platforms(query->value) &&
            api_query_is_defined(query, version, profile_text(profile, CL_PLATFORM_EXTENSIONS)));
}

bool query_is_due(const struct profile *profile, const struct api_member *query)
{
    return api_query_since(query->value) && query_is_offered(profile, query) && !query_is_mocks(query);
}

bool query_tell_needs(const struct api_member *query, struct problem *problem)
{
    cl_version since = api_query_since(query->value);
    const char *extension = api_query_extension(query);
    if (since)
        return problem_set(problem, "this query needs OpenCL %u.%u%s%s; change %s too", CL_VERSION_MAJOR(since),
                           CL_VERSION_MINOR(since), extension ? " or " : "", extension ? extension : "",
                           query_is_platforms(query->value) ? "CL_PLATFORM_VERSION" : "CL_DEVICE_VERSION");
    return problem_set(problem, "this query needs %s%s in CL_DEVICE_EXTENSIONS", extension,
                       path_has_suffix(extension, "_") ? "..." : "");
}
