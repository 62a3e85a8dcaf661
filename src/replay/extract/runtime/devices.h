/* Choosing the platform and the devices. */
#pragma once
#include "checks.h"

/* Whether the user means this one: by its number, from 0, or by a part of its name. */
static bool is_meant(const char *wanted, cl_uint number, const char *name)
{
    if (!wanted[strspn(wanted, "0123456789")] && strlen(wanted) <= 2)
        return strtoul(wanted, NULL, 10) == number;
    for (; *name; name++) {
        size_t i = 0;
        while (wanted[i] && tolower((unsigned char)wanted[i]) == tolower((unsigned char)name[i]))
            i++;
        if (!wanted[i])
            return true;
    }
    return false;
}

/* The user's choice, or else the recorded one, or else the first that has a device. */
static cl_platform_id find_platform(const char *recorded)
{
    cl_platform_id platforms[64];
    cl_uint count = 0;
    if (clGetPlatformIDs(64, platforms, &count) != CL_SUCCESS)
        fail("there is no OpenCL platform");
    cl_platform_id best = NULL;
    for (cl_uint i = 0, device_count = 0; i < count && i < 64; i++) {
        char name[1024] = "";
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 0, NULL, &device_count) != CL_SUCCESS)
            continue;
        if (wanted_platform ? is_meant(wanted_platform, i, name) : strcmp(name, recorded) == 0)
            return platforms[i];
        best = best || wanted_platform ? best : platforms[i];
    }
    if (!best)
        fail("found no platform \"%s\" with a device", wanted_platform ? wanted_platform : recorded);
    return best;
}

static bool is_recorded_device = true;

/* The user's choice, or else the recorded one, or else one of its type, or else any; if possible, a new one. */
static cl_device_id find_device(cl_platform_id platform, const char *recorded, cl_device_type recorded_type)
{
    static cl_device_id taken[64];
    cl_device_id devices[64];
    cl_uint count = 0;
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 64, devices, &count));
    char name[1024] = "", platform_name[1024] = "", version[1024] = "";
    int best = -1, best_score = -1;
    for (cl_uint i = 0; i < count && i < 64; i++) {
        cl_device_type device_type = 0;
        clGetDeviceInfo(devices[i], CL_DEVICE_NAME, sizeof name, name, NULL);
        clGetDeviceInfo(devices[i], CL_DEVICE_TYPE, sizeof device_type, &device_type, NULL);
        int score = 4 * (taken[i] != devices[i]) + 2 * !strcmp(name, recorded) + !!(device_type & recorded_type);
        if (score > best_score && (!wanted_device || is_meant(wanted_device, i, name)))
            best = (int)i, best_score = score;
    }
    if (best < 0)
        fail("found no device \"%s\"", wanted_device ? wanted_device : recorded);
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name, platform_name, NULL);
    clGetDeviceInfo(devices[best], CL_DEVICE_NAME, sizeof name, name, NULL);
    clGetDeviceInfo(devices[best], CL_DRIVER_VERSION, sizeof version, version, NULL);
    printf("Running on %s (%s, driver %s)\n", name, platform_name, version);
    is_recorded_device = is_recorded_device && strcmp(name, recorded) == 0;
    return taken[best] = devices[best];
}

#define LOOK_UP(platform, function)                                                                                    \
    REQUIRE((*(void **)&(function) = clGetExtensionFunctionAddressForPlatform(platform, #function)) != NULL)

/* Some functions got other parameters in a later revision of their extension. */
static cl_version revision_of(cl_platform_id platform, const char *extension)
{
    static cl_name_version list[1024];
    cl_device_id devices[64];
    cl_uint count = 0;
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 64, devices, &count));
    for (size_t i = 0, size = 0; i < count && i < 64; i++) {
        clGetDeviceInfo(devices[i], CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof list, list, &size);
        for (size_t j = 0; j < size / sizeof *list && j < 1024; j++)
            if (strcmp(list[j].name, extension) == 0)
                return list[j].version;
    }
    return 0;
}

/* clCreateCommandQueueWithProperties, also where the platform is too old for it. */
static cl_command_queue create_queue(cl_context context, cl_device_id device, const cl_queue_properties *properties,
                                     cl_int *result)
{
    cl_platform_id platform = NULL;
    char version[1024] = "";
    if (clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL) == CL_SUCCESS)
        clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version, version, NULL);
    bool has_list = properties && properties[0];
    if (strncmp(version, "OpenCL 1.", 9) != 0 || (has_list && (properties[0] != CL_QUEUE_PROPERTIES || properties[2])))
        return clCreateCommandQueueWithProperties(context, device, properties, result);
    return clCreateCommandQueue(context, device, has_list ? properties[1] : 0, result);
}
