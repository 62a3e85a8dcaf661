#include "icd/driver.h"

#include "api/api.h"
#include "base/module.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

bool platform_is_icd2(cl_platform_id platform)
{
    return (uintptr_t)platform_table(platform)->slots[API_SLOT(clGetPlatformIDs)] == 0x4F50454E434C3331;
}

const char *platform_text(const struct platform *platform, cl_platform_info name, char *to, size_t capacity)
{
    memset(to, 0, capacity);
    if (platform->get_info(platform->id, name, capacity - 1, to, NULL) != CL_SUCCESS)
        *to = '\0';
    return to;
}

bool platform_is_mock(const struct platform *platform)
{
    char suffix[128];
    return strcmp(platform_text(platform, CL_PLATFORM_ICD_SUFFIX_KHR, suffix, sizeof suffix), API_MOCK_SUFFIX) == 0;
}

void *platform_function(const struct platform *platform, enum api_function_id id)
{
    void *(*look_up)(cl_platform_id, const char *) =
        platform_is_icd2(platform->id) ? platform->look_up("clIcdGetFunctionAddressForPlatformKHR") : NULL;
    return look_up ? look_up(platform->id, api_functions[id].name)
                   : platform_table(platform->id)->slots[api_functions[id].slot];
}

void platform_fill_table(const struct platform *platform, cl_version version, union api_dispatch *table)
{
    for (const struct api_function *each = api_functions; each < api_functions + API_FUNCTION_COUNT; each++)
        if (each->slot >= 0 && (size_t)each->slot < api_slot_count(version))
            table->slots[each->slot] = platform_function(platform, each->id);
}

static bool is_whole_icd2(cl_platform_id id, driver_look_up look_up)
{
    void *const *slots = platform_table(id)->slots;
    return slots[API_SLOT(clUnloadCompiler)] == slots[API_SLOT(clGetPlatformIDs)] &&
           look_up("clIcdGetFunctionAddressForPlatformKHR") && look_up("clIcdSetPlatformDispatchDataKHR");
}

static void add_platform(struct driver *driver, cl_platform_id id, driver_look_up look_up, const struct loader *judge)
{
    if (!id || !platform_table(id) || (judge && judge->has_icd2 && platform_is_icd2(id) && !is_whole_icd2(id, look_up)))
        return;
    struct platform platform = {.id = id, .look_up = look_up};
    platform.get_info = platform_function(&platform, API_clGetPlatformInfo);
    if (platform.get_info)
        driver->platforms[driver->platform_count++] = platform;
}

static bool satisfies_ocl_icd(const struct driver *driver, driver_look_up look_up)
{
    const char *assumes = getenv("OCL_ICD_ASSUME_ICD_EXTENSION");
    return (assumes && *assumes) || look_up("clGetPlatformInfo") || dlsym(driver->handle, "clGetPlatformInfo");
}

static const char *list_platforms(struct driver *driver, const struct loader *judge)
{
    driver_look_up look_up = dlsym(driver->handle, "clGetExtensionFunctionAddress");
    /* A loader would deadlock at our first question. dlsym() also finds one that the library depends on. */
    struct module owner;
    if (module_find((uintptr_t)look_up, &owner) &&
        strncmp(basename(owner.path), "libOpenCL", strlen("libOpenCL")) == 0 &&
        module_find_string(&owner, "OCL_ICD_VENDORS"))
        return "it is an ICD loader, not a driver";
    cl_int (*get_ids)(cl_uint, cl_platform_id *, cl_uint *) = look_up ? look_up("clIcdGetPlatformIDsKHR") : NULL;
    if (get_ids && strstr(basename(owner.path), "cltap") && look_up(API_LIST_PLATFORMS))
        get_ids = look_up(API_LIST_PLATFORMS);
    if (look_up && !get_ids && (!judge || judge->is_ocl_icd))
        get_ids = dlsym(driver->handle, "clIcdGetPlatformIDsKHR");
    if (!get_ids)
        return "it is not an OpenCL driver";
    if (judge && judge->is_ocl_icd && !satisfies_ocl_icd(driver, look_up))
        return "it offers no clGetPlatformInfo, so ocl-icd skips it unless OCL_ICD_ASSUME_ICD_EXTENSION is set";
    cl_uint count = 0;
    if (get_ids(0, NULL, &count) != CL_SUCCESS || count == 0)
        return "it finds no platform on this machine";
    cl_platform_id *ids = calloc(count, sizeof(void *));
    driver->platforms = calloc(count, sizeof *driver->platforms);
    if (ids && driver->platforms && get_ids(count, ids, NULL) == CL_SUCCESS)
        for (size_t i = 0; i < count; i++)
            add_platform(driver, ids[i], look_up, judge);
    free(ids);
    return driver->platform_count ? NULL : "it does not list its platforms";
}

static const char *load(struct driver *driver, const struct loader *judge)
{
    if (!*driver->library)
        return "no library is named";
    driver->handle = dlopen(driver->library, (judge && !judge->is_ocl_icd ? RTLD_NOW : RTLD_LAZY) | RTLD_LOCAL);
    if (!driver->handle)
        return dlerror();
    driver->is_cltap = dlsym(driver->handle, DRIVER_MARKER) != NULL;
    return driver->is_cltap ? "it is cltap itself" : list_platforms(driver, judge);
}

void driver_open(struct driver *driver, const struct loader *judge)
{
    const char *failure = load(driver, judge);
    driver->failure = failure ? strdup(failure) : NULL;
    dlerror(); /* not the program's to find */
}

void driver_finish(struct driver *driver)
{
    free(driver->origin);
    free(driver->library);
    free(driver->failure);
    free(driver->platforms);
}
