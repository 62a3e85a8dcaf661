/* `cltap profile capture`: asks a real driver everything that a profile holds. */
#include "cli/child.h"
#include "cli/command.h"
#include "cli/find_loader.h"
#include "cli/profile.h"
#include "icd/vendors.h"
#include "mock/profile/answers.h"
#include "mock/profile/formats.h"
#include "mock/profile/queries.h"
#include "mock/profile/write.h"

#include <glib.h>

struct device {
    const struct platform *platform;
    cl_device_id id;
    cl_icd_dispatch api; /* only the functions that we call */
};

static cl_icd_dispatch functions_of(const struct platform *platform)
{
#define FUNCTION(name) .name = platform_function(platform, API_##name)
    return (cl_icd_dispatch){FUNCTION(clGetDeviceIDs), FUNCTION(clGetDeviceInfo), FUNCTION(clCreateContext),
                             FUNCTION(clReleaseContext), FUNCTION(clGetSupportedImageFormats)};
#undef FUNCTION
}

static void add_devices(GArray *devices, const struct platform *platform)
{
    struct device device = {platform, NULL, functions_of(platform)};
    cl_uint count = 0;
    if (!device.api.clGetDeviceIDs || !device.api.clGetDeviceInfo ||
        device.api.clGetDeviceIDs(platform->id, CL_DEVICE_TYPE_ALL, 0, NULL, &count) != CL_SUCCESS)
        return;
    g_autofree cl_device_id *ids = g_new0(cl_device_id, count);
    if (device.api.clGetDeviceIDs(platform->id, CL_DEVICE_TYPE_ALL, count, ids, NULL) != CL_SUCCESS)
        return;
    for (size_t i = 0; i < count; i++) {
        device.id = ids[i];
        g_array_append_val(devices, device);
    }
}

static bool ask(const struct device *device, cl_uint key, size_t capacity, void *answer, size_t *size)
{
    return (query_is_platforms(key)
                ? device->platform->get_info(device->platform->id, key, capacity, answer, size)
                : device->api.clGetDeviceInfo(device->id, key, capacity, answer, size)) == CL_SUCCESS;
}

/* A query that the driver refuses stays out of the profile, so that the mock refuses it too. */
static void capture_answer(struct profile *profile, const struct device *device, cl_uint key)
{
    enum { MOST_BYTES = 1 << 20 };
    size_t size = 0;
    if (!ask(device, key, 0, NULL, &size) || size > MOST_BYTES)
        return;
    g_autofree void *bytes = g_malloc0(size);
    if (size == 0 || ask(device, key, size, bytes, NULL))
        profile_set(profile, key, bytes, size);
}

static void capture_answers(struct profile *profile, const struct device *device)
{
    /* These tell which other queries there are. Vendors have given the same number to different ones. */
    static const cl_uint first[] = {CL_PLATFORM_VERSION, CL_PLATFORM_EXTENSIONS, CL_DEVICE_VERSION,
                                    CL_DEVICE_EXTENSIONS};
    for (size_t i = 0; i < G_N_ELEMENTS(first); i++)
        capture_answer(profile, device, first[i]);
    profile->platform_version = api_version_after(profile_text(profile, CL_PLATFORM_VERSION), "OpenCL ");
    profile->version = api_version_after(profile_text(profile, CL_DEVICE_VERSION), "OpenCL ");
    for (size_t i = 0; i < query_count(); i++)
        if (!query_is_mocks(query_at(i)) && query_is_offered(profile, query_at(i)))
            capture_answer(profile, device, query_at(i)->value);
}

/* A driver refuses the types and the access that are newer than it is. */
static void capture_formats_of(struct profile *profile, const struct device *device, cl_context context,
                               cl_mem_object_type type, cl_mem_flags access)
{
    cl_uint count = 0;
    if (device->api.clGetSupportedImageFormats(context, access, type, 0, NULL, &count) != CL_SUCCESS || !count)
        return;
    g_autofree cl_image_format *formats = g_new0(cl_image_format, count);
    if (device->api.clGetSupportedImageFormats(context, access, type, count, formats, NULL) == CL_SUCCESS)
        for (size_t i = 0; i < count; i++)
            formats_add(profile, (struct profile_format){type, access, formats[i]});
}

static bool capture_formats(struct profile *profile, const struct device *device)
{
    if (!profile_number(profile, CL_DEVICE_IMAGE_SUPPORT))
        return true;
    cl_int status = CL_INVALID_OPERATION;
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)device->platform->id, 0};
    cl_context context = device->api.clCreateContext && device->api.clGetSupportedImageFormats
                             ? device->api.clCreateContext(properties, 1, &device->id, NULL, NULL, &status)
                             : NULL;
    if (!context) {
        const struct api_member *error = api_find_member(&api_types[API_TYPE_STATUS], (uint64_t)status);
        message("the image formats need a context, and the driver makes none: %s (%d)", error ? error->name : "error",
                status);
        return false;
    }
    for (cl_mem_object_type type = FORMATS_FIRST_TYPE; type <= FORMATS_LAST_TYPE; type++)
        for (cl_mem_flags left = FORMATS_ANY_ACCESS; left; left &= left - 1)
            capture_formats_of(profile, device, context, type, left & -left);
    device->api.clReleaseContext(context);
    return true;
}

static int capture_device(const struct device *device, const struct profile_options *chosen)
{
    struct profile profile = {.is_captured = true};
    capture_answers(&profile, device);
    g_autofree char *description = g_strdup_printf("%s, driver %s", profile_text(&profile, CL_DEVICE_NAME),
                                                   profile_text(&profile, CL_DRIVER_VERSION));
    profile.description = g_utf8_make_valid(description, -1);
    int status = capture_formats(&profile, device) ? profile_write(chosen, profile_to_json(&profile)) : EXIT_USAGE;
    profile_finish(&profile);
    return status;
}

static int capture_chosen(const struct vendors *vendors, const struct profile_options *chosen)
{
    g_autoptr(GArray) devices = g_array_new(false, false, sizeof(struct device));
    for (size_t i = 0; i < vendors->count; i++)
        for (size_t j = 0; j < vendors->drivers[i].platform_count; j++)
            add_devices(devices, &vendors->drivers[i].platforms[j]);
    if (devices->len == 0) {
        message("no platform has a device; `cltap doctor` tells more");
        return EXIT_USAGE;
    }
    g_auto(GStrv) names = g_new0(char *, devices->len + 1);
    for (size_t i = 0; i < devices->len; i++) {
        char name[256] = "";
        ask(&g_array_index(devices, struct device, i), CL_DEVICE_NAME, sizeof name - 1, name, NULL);
        names[i] = g_strdup(name);
    }
    size_t index = 0;
    if (!profile_choose_device(chosen, (const char *const *)names, devices->len, &index))
        return EXIT_USAGE;
    return capture_device(&g_array_index(devices, struct device, index), chosen);
}

static int capture_in_child(const void *data)
{
    const struct profile_options *chosen = data;
    struct problem problem;
    /* Drivers are opened directly, so a machine without a loader will do. */
    struct loader loader = LOADER_ASSUMED;
    find_loader_open(NULL, &loader, &problem);
    struct vendors vendors;
    int status = vendors_wanted(&vendors, &loader, chosen->driver, &problem) ? capture_chosen(&vendors, chosen)
                                                                             : command_refuse(&problem);
    vendors_finish(&vendors);
    return status;
}

int profile_capture(const struct profile_options *chosen)
{
    return child_isolate(capture_in_child, chosen) == 0 ? 0 : EXIT_USAGE;
}
