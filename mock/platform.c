#include "mock/platform.h"

#include "mock/profile/queries.h"

#include <stdlib.h>

static struct platform *platforms[MOST_DEVICES];
static size_t platform_count;

struct platform *platform_first(void)
{
    return platforms[0];
}

static bool is_same_platform(const struct profile *a, const struct profile *b)
{
    return strcmp(profile_text(a, CL_PLATFORM_NAME), profile_text(b, CL_PLATFORM_NAME)) == 0 &&
           a->platform_version == b->platform_version;
}

static struct platform *find_or_add(const struct profile *profile)
{
    for (size_t i = 0; i < platform_count; i++)
        if (is_same_platform(platforms[i]->profile, profile))
            return platforms[i];
    struct platform *platform = object_new(sizeof *platform, API_TYPE_PLATFORM, NULL, NULL);
    if (!platform || !(platform->devices = calloc(MOST_DEVICES, sizeof(void *))))
        return NULL;
    platform->object.platform = platform;
    platform->profile = profile;
    platform->version = profile->platform_version;
    platform->slot_count = api_slot_count(platform->version);
    return platforms[platform_count++] = platform;
}

void platforms_init(const struct profiles *profiles)
{
    for (size_t i = 0; i < word_min(profiles->count, MOST_DEVICES); i++) {
        struct platform *platform = find_or_add(&profiles->items[i]);
        struct device *device = platform ? device_new_root(platform, &profiles->items[i]) : NULL;
        if (device)
            platform->devices[platform->device_count++] = device;
    }
}

cl_int mock_clGetPlatformIDs(cl_uint capacity, cl_platform_id *list, cl_uint *count_ret)
{
    void *handles[MOST_DEVICES];
    for (size_t i = 0; i < platform_count; i++)
        handles[i] = object_handle(platforms[i]);
    TRY(info_reply_list(capacity, list, count_ret, handles, platform_count));
    return platform_count ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

static cl_int answer(const struct platform *platform, cl_platform_info name, struct info_query query)
{
    /* Loaders route look-ups by it, and the tracer's must come here whatever we stand in for. */
    if (name == CL_PLATFORM_ICD_SUFFIX_KHR)
        return info_reply_text(query, API_MOCK_SUFFIX);
    const struct profile_answer *found = query_is_platforms(name) ? profile_find(platform->profile, name) : NULL;
    return found ? info_reply(query, found->bytes, found->size) : UNKNOWN_QUERY;
}

cl_int mock_clGetPlatformInfo(struct platform *platform, cl_platform_info name, struct info_query query)
{
    return mock_finish_query(answer(platform, name, query), name, query);
}

static const struct device *default_device(const struct platform *platform)
{
    for (size_t i = 0; i < platform->device_count; i++)
        if (!(device_number(platform->devices[i], CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CUSTOM))
            return platform->devices[i];
    return platform->devices[0];
}

cl_int platform_choose_devices(const struct platform *platform, cl_device_type type, struct device **devices,
                               size_t *count)
{
    const cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                 CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    *count = 0;
    if (type != CL_DEVICE_TYPE_ALL && (type == 0 || type & ~known))
        return reject(CL_INVALID_DEVICE_TYPE, "0x%lX is not a device type", type);
    const struct device *preferred = default_device(platform);
    for (size_t i = 0; i < platform->device_count; i++) {
        struct device *device = platform->devices[i];
        cl_device_type own = device_number(device, CL_DEVICE_TYPE) & ~(cl_device_type)CL_DEVICE_TYPE_DEFAULT;
        if ((own | (device == preferred ? CL_DEVICE_TYPE_DEFAULT : 0)) & type)
            devices[(*count)++] = device;
    }
    return *count ? CL_SUCCESS : reject(CL_DEVICE_NOT_FOUND, "the platform has no device of type 0x%lX", type);
}

cl_int mock_clGetDeviceIDs(struct platform *platform, cl_device_type type, cl_uint capacity, cl_device_id *list,
                           cl_uint *count_ret)
{
    void *devices[MOST_DEVICES];
    size_t count = 0;
    cl_int status = platform_choose_devices(platform, type, (struct device **)devices, &count);
    for (size_t i = 0; i < count; i++)
        devices[i] = object_handle(devices[i]);
    if (status != CL_INVALID_DEVICE_TYPE && info_reply_list(capacity, list, count_ret, devices, count) != CL_SUCCESS)
        return reject(CL_INVALID_VALUE, list ? "num_entries is 0" : "devices and num_devices are both NULL");
    return status;
}

cl_int mock_clUnloadCompiler(void)
{
    return CL_SUCCESS;
}

cl_int mock_clUnloadPlatformCompiler(struct platform *platform)
{
    (void)platform;
    return CL_SUCCESS;
}
