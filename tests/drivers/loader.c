/* A loader with the ways in which Khronos' differs from ocl-icd, for the few functions that `opener` calls on a fake
 * driver. Its RUNPATH is the folder `private` beside it. */
#include "api/api.h"
#include "api/info.h"

#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_VENDORS = 8, PLATFORM_UNLOADABLE = 0x0921 };

struct object {
    const union api_dispatch *table, *managed;
};

static struct vendor {
    void *library, *(*look_up)(const char *);
    char suffix[32];
    union api_dispatch managed;
} vendors[MOST_VENDORS];
static cl_platform_id listed[MOST_VENDORS];
static cl_uint count;

static bool is_tagged(const void *handle, size_t slot)
{
    return memcmp(&((const struct object *)handle)->table->slots[slot], "13LCNEPO", sizeof(void *)) == 0;
}

static const cl_icd_dispatch *table_of(const void *handle)
{
    const struct object *object = handle;
    return is_tagged(object, API_SLOT(clGetPlatformIDs)) ? &object->managed->cl : &object->table->cl;
}

static bool manage(struct vendor *vendor, cl_platform_id platform)
{
    void *(*find)(cl_platform_id, const char *) = vendor->look_up("clIcdGetFunctionAddressForPlatformKHR");
    cl_int (*set)(cl_platform_id, void *) = vendor->look_up("clIcdSetPlatformDispatchDataKHR");
    if (!find || !set || !is_tagged(platform, API_SLOT(clUnloadCompiler)))
        return false;
    vendor->managed.cl.clGetPlatformInfo = find(platform, "clGetPlatformInfo");
    vendor->managed.cl.clGetDeviceIDs = find(platform, "clGetDeviceIDs");
    vendor->managed.cl.clCreateContext = find(platform, "clCreateContext");
    set(platform, &vendor->managed);
    return true;
}

static void add_platform(void *library, void *(*look_up)(const char *), cl_platform_id platform)
{
    struct vendor *vendor = &vendors[count];
    *vendor = (struct vendor){.library = library, .look_up = look_up};
    if (is_tagged(platform, API_SLOT(clGetPlatformIDs)) && !manage(vendor, platform))
        return;
    __typeof__(&clGetPlatformInfo) ask = table_of(platform)->clGetPlatformInfo;
    char text[4096];
    if (ask(platform, CL_PLATFORM_EXTENSIONS, sizeof text, text, NULL) ||
        (strstr(text, "cl_khr_icd_unloadable") && ask(platform, PLATFORM_UNLOADABLE, sizeof(cl_bool), text, NULL)) ||
        ask(platform, CL_PLATFORM_ICD_SUFFIX_KHR, sizeof vendor->suffix, vendor->suffix, NULL))
        return;
    listed[count++] = platform;
}

static void add_library(const char *name)
{
    void *library = dlopen(name, RTLD_NOW);
    for (cl_uint i = 0; i < count; i++)
        if (vendors[i].library == library)
            return;
    void *(*look_up)(const char *) = library ? dlsym(library, "clGetExtensionFunctionAddress") : NULL;
    __typeof__(&clGetPlatformIDs) list = look_up ? look_up("clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id ids[MOST_VENDORS];
    cl_uint offered = 0;
    if (list && list(0, NULL, &offered) == CL_SUCCESS && list(offered, ids, NULL) == CL_SUCCESS)
        for (cl_uint i = 0; i < offered; i++)
            add_platform(library, look_up, ids[i]);
}

static void add_folder(const char *path)
{
    DIR *folder = opendir(path);
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));) {
        char text[PATH_MAX];
        const char *dot = strrchr(entry->d_name, '.');
        snprintf(text, sizeof text, "%s/%s", path, entry->d_name);
        FILE *file = dot && strcmp(dot, ".icd") == 0 ? fopen(text, "r") : NULL;
        if (file && fscanf(file, "%4000[^\n]", text) == 1)
            add_library(text);
        if (file)
            fclose(file);
    }
    if (folder)
        closedir(folder);
}

static cl_int get_platform_ids(cl_uint capacity, cl_platform_id *list, cl_uint *count_ret)
{
    cl_int status = info_reply_list(capacity, list, count_ret, listed, count);
    return count ? status : CL_PLATFORM_NOT_FOUND_KHR;
}

static cl_int get_platform_info(cl_platform_id id, cl_platform_info name, size_t capacity, void *value, size_t *size)
{
    return id ? table_of(id)->clGetPlatformInfo(id, name, capacity, value, size) : CL_INVALID_PLATFORM;
}

static cl_int get_device_ids(cl_platform_id id, cl_device_type type, cl_uint capacity, cl_device_id *ids, cl_uint *size)
{
    return table_of(id)->clGetDeviceIDs(id, type, capacity, ids, size);
}

typedef void notify_function(const char *, const void *, size_t, void *);

static cl_context create_context(const cl_context_properties *properties, cl_uint size, const cl_device_id *devices,
                                 notify_function *notify, void *data, cl_int *status)
{
    return table_of(devices[0])->clCreateContext(properties, size, devices, notify, data, status);
}

static void *look_up_by_suffix(const char *name)
{
    for (const struct vendor *vendor = vendors; vendor < vendors + count; vendor++) {
        size_t length = strlen(vendor->suffix);
        if (length && length <= strlen(name) && strcmp(name + strlen(name) - length, vendor->suffix) == 0)
            return vendor->look_up(name);
    }
    return NULL;
}

static union api_dispatch top = {.cl = {.clGetPlatformIDs = get_platform_ids,
                                        .clGetPlatformInfo = get_platform_info,
                                        .clGetDeviceIDs = get_device_ids,
                                        .clCreateContext = create_context,
                                        .clGetExtensionFunctionAddress = look_up_by_suffix}};

static void add_layer(const char *name)
{
    static struct {
        void *library;
        union api_dispatch below;
    } layers[MOST_VENDORS], *end = layers;
    void *library = dlopen(name, RTLD_NOW);
    for (__typeof__(end) layer = layers; layer < end; layer++)
        if (layer->library == library)
            return;
    cl_int (*start)(cl_uint, void *const *, cl_uint *, void *const **, const cl_ulong *) =
        library ? dlsym(library, "clInitLayerWithProperties") : NULL;
    cl_uint size = 0;
    void *const *table = NULL;
    end->below = top;
    if (!start || start(API_SLOT_COUNT, end->below.slots, &size, &table, NULL) != CL_SUCCESS)
        return;
    end++->library = library;
    for (cl_uint i = 0; i < size; i++)
        top.slots[i] = table[i] ? table[i] : top.slots[i];
}

static void add_each(const char *variable, void (*add)(const char *))
{
    const char *value = getenv(variable);
    char list[PATH_MAX];
    snprintf(list, sizeof list, "%s", value ? value : "");
    for (char *rest = list, *name = NULL; (name = strtok_r(rest, ":", &rest));)
        add(name);
}

static void start_up(void)
{
    add_each("OCL_ICD_FILENAMES", add_library);
    const char *folder = getenv("OCL_ICD_VENDORS");
    add_folder(folder ? folder : "/etc/OpenCL/vendors");
    add_each("OPENCL_LAYERS", add_layer);
}

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_up);
    return top.cl.clGetPlatformIDs(num_entries, platforms, num_platforms);
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name, size_t param_value_size,
                         void *param_value, size_t *param_value_size_ret)
{
    return top.cl.clGetPlatformInfo(platform, param_name, param_value_size, param_value, param_value_size_ret);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries, cl_device_id *devices,
                      cl_uint *num_devices)
{
    return top.cl.clGetDeviceIDs(platform, device_type, num_entries, devices, num_devices);
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint num_devices, const cl_device_id *devices,
                           notify_function *pfn_notify, void *user_data, cl_int *errcode_ret)
{
    return top.cl.clCreateContext(properties, num_devices, devices, pfn_notify, user_data, errcode_ret);
}

void *clGetExtensionFunctionAddress(const char *func_name)
{
    return top.cl.clGetExtensionFunctionAddress(func_name);
}
