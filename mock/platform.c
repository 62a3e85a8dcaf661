#include "mock/platform.h"

#include "base/files.h"
#include "mock/profile/queries.h"

#include <stdlib.h>

enum { LONG_STRING_BLANKS = 16384 };

static struct platform *platforms[MOST_DEVICES];
static size_t platform_count;
static struct platform *empty_platform; /* of --empty-platform */
static bool are_listed;

struct platform *platform_first(void)
{
    return platforms[0];
}

static bool is_same_platform(const struct profile *a, const struct profile *b)
{
    return strcmp(profile_text(a, CL_PLATFORM_NAME), profile_text(b, CL_PLATFORM_NAME)) == 0 &&
           a->platform_version == b->platform_version;
}

static void take_profile(struct platform *platform, const struct profile *profile)
{
    platform->profile = profile;
    platform->version = profile->platform_version;
    platform->slot_count = api_slot_count(platform->version);
}

static struct platform *make(const struct profile *profile)
{
    struct platform *platform =
        object_new(sizeof *platform + MOST_DEVICES * sizeof(void *), API_TYPE_PLATFORM, NULL, NULL);
    if (platform) {
        platform->object.platform = platform;
        take_profile(platform, profile);
    }
    return platform;
}

bool platforms_offer(struct device *const *devices, size_t count)
{
    size_t places[MOST_DEVICES];
    size_t needed = 0;
    for (size_t i = 0; i < count; i++) {
        size_t twin = 0;
        while (!is_same_platform(devices[twin]->profile, devices[i]->profile))
            twin++;
        places[i] = twin < i ? places[twin] : needed++;
    }
    if (!are_listed && mock_settings.empty_platform && !empty_platform && !(empty_platform = make(devices[0]->profile)))
        return false;
    for (size_t i = 0; !are_listed && i < needed; i++)
        if (!platforms[i] && !(platforms[i] = make(devices[0]->profile)))
            return false;
    platform_count = are_listed ? platform_count : needed;
    for (size_t i = 0; i < platform_count; i++)
        platforms[i]->device_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct platform *platform = platforms[needed <= platform_count ? places[i] : 0];
        if (platform->device_count == 0)
            take_profile(platform, devices[i]->profile);
        devices[i]->object.platform = platform;
        platform->devices[platform->device_count++] = devices[i];
    }
    return true;
}

cl_int mock_clGetPlatformIDs(cl_uint capacity, cl_platform_id *list, cl_uint *count_ret)
{
    void *handles[MOST_DEVICES + 1] = {object_handle(empty_platform)};
    size_t count = empty_platform != NULL;
    for (size_t i = 0; i < platform_count; i++)
        handles[count++] = object_handle(platforms[i]);
    are_listed = platform_count > 0;
    TRY(info_reply_list(capacity, list, count_ret, handles, count));
    return count ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

/* Those whose form lets a vendor add to them. */
static bool is_free_text(cl_uint key)
{
    static const cl_uint keys[] = {
        CL_PLATFORM_NAME, CL_PLATFORM_VENDOR, CL_PLATFORM_VERSION, CL_PLATFORM_EXTENSIONS, CL_DEVICE_NAME,
        CL_DEVICE_VENDOR, CL_DEVICE_VERSION,  CL_DRIVER_VERSION,   CL_DEVICE_EXTENSIONS,   CL_DEVICE_OPENCL_C_VERSION};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i] == key)
            return true;
    return false;
}

cl_int platform_reply(struct info_query query, const struct profile_answer *answer)
{
    if (LIKELY(!mock_settings.long_strings) || !is_free_text(answer->key))
        return info_reply(query, answer->bytes, answer->size);
    char *text = path_format("%s%*s", (const char *)answer->bytes, LONG_STRING_BLANKS, "");
    cl_int status = text ? info_reply_text(query, text) : reject_memory();
    free(text);
    return status;
}

static cl_int answer(const struct platform *platform, cl_platform_info name, struct info_query query)
{
    /* Loaders route look-ups by it, and the tracer's must come here whatever we stand in for. */
    if (name == CL_PLATFORM_ICD_SUFFIX_KHR)
        return info_reply_text(query, API_MOCK_SUFFIX);
    if (name == CL_PLATFORM_NAME && platform->device_count == 0)
        return info_reply_text(query, "Platform without devices");
    const struct profile_answer *found = query_is_platforms(name) ? profile_find(platform->profile, name) : NULL;
    return found ? platform_reply(query, found) : UNKNOWN_QUERY;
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
