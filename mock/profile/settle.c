#include "mock/profile/settle.h"

#include "base/words.h"
#include "mock/profile/rules.h"

static bool is_later(const struct draft *draft, cl_uint key, cl_uint other)
{
    return draft_layer(draft, key) > draft_layer(draft, other);
}

static bool settle_dimensions(struct draft *draft, struct problem *problem)
{
    const struct profile_answer *sizes = profile_find(&draft->profile, CL_DEVICE_MAX_WORK_ITEM_SIZES);
    size_t count = sizes->size / sizeof(size_t);
    size_t dimensions = profile_number(&draft->profile, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS);
    if (count > dimensions && is_later(draft, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, CL_DEVICE_MAX_WORK_ITEM_SIZES)) {
        draft_set(draft, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizes->bytes, dimensions * sizeof(size_t));
    } else if (count != dimensions) {
        problem_set(problem, "CL_DEVICE_MAX_WORK_ITEM_SIZES has %zu sizes for %zu dimensions", count, dimensions);
        return draft_blame(draft,
                           is_later(draft, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, CL_DEVICE_MAX_WORK_ITEM_SIZES)
                               ? CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS
                               : CL_DEVICE_MAX_WORK_ITEM_SIZES,
                           problem);
    }
    return true;
}

/* Only a limit from a later layer lowers another: real devices do have work-item sizes above their work-group size. */
static void lower_limits(struct draft *draft)
{
    static const struct {
        cl_uint key, bound;
    } limits[] = {
        {CL_DEVICE_MAX_WORK_ITEM_SIZES, CL_DEVICE_MAX_WORK_GROUP_SIZE},
        {CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, CL_DEVICE_MAX_WORK_GROUP_SIZE},
        {CL_DEVICE_MAX_MEM_ALLOC_SIZE, CL_DEVICE_GLOBAL_MEM_SIZE},
        {CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, CL_DEVICE_GLOBAL_MEM_SIZE},
        {CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, CL_DEVICE_MAX_MEM_ALLOC_SIZE},
        {CL_DEVICE_PARTITION_MAX_SUB_DEVICES, CL_DEVICE_MAX_COMPUTE_UNITS},
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        const struct profile_answer *answer = profile_find(&draft->profile, limits[i].key);
        if (!answer || !is_later(draft, limits[i].bound, limits[i].key))
            continue;
        uint64_t bound = profile_number(&draft->profile, limits[i].bound);
        size_t step = word_min(answer->size, sizeof bound);
        for (uint8_t *at = answer->bytes; at < (uint8_t *)answer->bytes + answer->size; at += step)
            if (word_load(at, step) > bound)
                memcpy(at, &bound, step);
    }
}

/* No device allocates more than it has, whichever layer says so. */
static bool settle_allocation(struct draft *draft, struct problem *problem)
{
    uint64_t memory = profile_number(&draft->profile, CL_DEVICE_GLOBAL_MEM_SIZE);
    if (profile_number(&draft->profile, CL_DEVICE_MAX_MEM_ALLOC_SIZE) <= memory)
        return true;
    draft_set_number(draft, CL_DEVICE_MAX_MEM_ALLOC_SIZE, memory);
    if (!is_later(draft, CL_DEVICE_MAX_MEM_ALLOC_SIZE, CL_DEVICE_GLOBAL_MEM_SIZE))
        return true;
    problem_set(problem, "this is over the %llu of CL_DEVICE_GLOBAL_MEM_SIZE; raise that too",
                (unsigned long long)memory);
    return draft_blame(draft, CL_DEVICE_MAX_MEM_ALLOC_SIZE, problem);
}

static void settle_extensions(struct draft *draft)
{
    const char *names = profile_text(&draft->profile, CL_DEVICE_EXTENSIONS);
    if (is_later(draft, CL_DEVICE_EXTENSIONS, CL_PLATFORM_EXTENSIONS))
        draft_set(draft, CL_PLATFORM_EXTENSIONS, names, strlen(names) + 1);
    draft_add_name(draft, CL_PLATFORM_EXTENSIONS, "cl_khr_icd");
}

/* Whether a layer gave the query a value that means something, and left alone all that decides if it is offered. */
static bool is_stated_in_vain(const struct draft *draft, const struct profile_answer *answer)
{
    return answer && word_load(answer->bytes, answer->size) && is_later(draft, answer->key, CL_DEVICE_VERSION) &&
           is_later(draft, answer->key, CL_PLATFORM_VERSION) && is_later(draft, answer->key, CL_DEVICE_EXTENSIONS);
}

static size_t empty_size(const struct api_member *query)
{
    enum api_kind kind = query->type->kind;
    if (kind == API_KIND_BYTES)
        return query->value == CL_DEVICE_LUID_KHR ? CL_LUID_SIZE_KHR : CL_UUID_SIZE_KHR;
    return kind == API_KIND_ARRAY ? 0 : kind == API_KIND_STRING ? 1 : query->type->size;
}

/* Leaves the queries that the version and the extensions have. One that is due, and that no layer mentions, answers
 * 0. */
static bool settle_queries(struct draft *draft, struct problem *problem)
{
    static const uint8_t zeros[64];
    struct profile *profile = &draft->profile;
    for (size_t i = 0; i < query_count(); i++) {
        const struct api_member *query = query_at(i);
        const struct profile_answer *answer = profile_find(profile, query->value);
        if (answer && !query_is_offered(profile, query)) {
            if (is_stated_in_vain(draft, answer))
                return query_tell_needs(query, problem) || draft_blame(draft, query->value, problem);
            profile_remove(profile, query->value);
        } else if (!answer && !draft->layers[i] && query_is_due(profile, query)) {
            draft_set(draft, query->value, zeros, empty_size(query));
        }
    }
    return true;
}

/* The specification has a device that cannot be partitioned answer with one zero. */
static void settle_partitions(struct draft *draft)
{
    const struct profile_answer *kinds = profile_find(&draft->profile, CL_DEVICE_PARTITION_PROPERTIES);
    bool is_too_small = profile_number(&draft->profile, CL_DEVICE_PARTITION_MAX_SUB_DEVICES) < 2 &&
                        (is_later(draft, CL_DEVICE_MAX_COMPUTE_UNITS, CL_DEVICE_PARTITION_PROPERTIES) ||
                         is_later(draft, CL_DEVICE_PARTITION_MAX_SUB_DEVICES, CL_DEVICE_PARTITION_PROPERTIES));
    if (kinds && (kinds->size == 0 || is_too_small))
        draft_set(draft, CL_DEVICE_PARTITION_PROPERTIES, &(cl_device_partition_property){0},
                  sizeof(cl_device_partition_property));
}

bool settle(struct draft *draft, struct problem *problem)
{
    if (!rules_check(draft, problem) || !settle_dimensions(draft, problem) || !settle_allocation(draft, problem))
        return false;
    lower_limits(draft);
    settle_version_strings(draft);
    settle_needs(draft);
    settle_capabilities(draft);
    settle_extensions(draft);
    if (!settle_queries(draft, problem))
        return false;
    settle_partitions(draft);
    return settle_numeric_versions(draft, problem);
}
