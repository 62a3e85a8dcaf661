#include "icd/driver.h"

#include "api/api.h"
#include "base/module.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { PLATFORM_UNLOADABLE = 0x0921 }; /* which older headers lack */

bool platform_is_icd2(cl_platform_id platform)
{
    return (uintptr_t)platform_table(platform)->slots[API_SLOT(clGetPlatformIDs)] == (uintptr_t)0x4F50454E434C3331;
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
    return platform->get_function ? platform->get_function(platform->id, api_functions[id].name)
                                  : platform_table(platform->id)->slots[api_functions[id].slot];
}

void platform_fill_table(const struct platform *platform, cl_version version, union api_dispatch *table)
{
    for (const struct api_function *each = api_functions; each < api_functions + API_FUNCTION_COUNT; each++)
        if (each->slot >= 0 && (size_t)each->slot < api_slot_count(version))
            table->slots[each->slot] = platform_function(platform, each->id);
}

/* ocl-icd also takes a symbol of that name. */
static void *find_function(const struct driver *driver, driver_look_up look_up, const struct loader *loader,
                           const char *name)
{
    void *function = look_up(name);
    return !function && (loader->takes_any || loader->is_ocl_icd) ? dlsym(driver->handle, name) : function;
}

static bool checks_icd_extension(const struct loader *loader)
{
    const char *assumes = getenv("OCL_ICD_ASSUME_ICD_EXTENSION");
    return !loader->takes_any && loader->is_ocl_icd && !(assumes && *assumes);
}

/* To be freed; NULL if the driver does not tell. */
static char *ask_text(const struct platform *platform, cl_platform_info name)
{
    size_t size = 0;
    char *text = platform->get_info(platform->id, name, 0, NULL, &size) == CL_SUCCESS ? calloc(size + 1, 1) : NULL;
    if (text && platform->get_info(platform->id, name, size, text, NULL) == CL_SUCCESS)
        return text;
    free(text);
    return NULL;
}

/* These return why the loader drops a platform, or NULL. */
static const char *judge_extensions(const struct platform *platform, const struct loader *loader, const char *list)
{
    if (checks_icd_extension(loader) && !(list && strstr(list, "cl_khr_icd")))
        return "its platform lacks cl_khr_icd, so ocl-icd skips it unless OCL_ICD_ASSUME_ICD_EXTENSION is set";
    if (loader->unloads && !list)
        return "its platform does not answer CL_PLATFORM_EXTENSIONS";
    if (loader->unloads && strstr(list, "cl_khr_icd_unloadable") &&
        platform->get_info(platform->id, PLATFORM_UNLOADABLE, sizeof(cl_bool), &(cl_bool){0}, NULL) != CL_SUCCESS)
        return "its platform has cl_khr_icd_unloadable, but does not answer CL_PLATFORM_UNLOADABLE_KHR";
    return NULL;
}

static const char *judge_platform(const struct platform *platform, const struct loader *loader)
{
    void *const *slots = platform_table(platform->id)->slots;
    if (loader->has_icd2 && platform_is_icd2(platform->id) &&
        !(platform->get_function && platform->set_dispatch_data &&
          slots[API_SLOT(clUnloadCompiler)] == slots[API_SLOT(clGetPlatformIDs)]))
        return "its platform has only a part of cl_khr_icd 2.0";
    char *extensions = ask_text(platform, CL_PLATFORM_EXTENSIONS);
    char *suffix = ask_text(platform, CL_PLATFORM_ICD_SUFFIX_KHR);
    const char *failure = suffix ? judge_extensions(platform, loader, extensions)
                                 : "its platform does not answer CL_PLATFORM_ICD_SUFFIX_KHR";
    free(extensions);
    free(suffix);
    return failure;
}

static const char *add_platform(struct driver *driver, cl_platform_id id, driver_look_up look_up,
                                const struct loader *loader)
{
    if (!id || !platform_table(id))
        return "its platform has no dispatch table";
    struct platform platform = {.id = id, .look_up = look_up};
    if (platform_is_icd2(id)) {
        platform.get_function = find_function(driver, look_up, loader, "clIcdGetFunctionAddressForPlatformKHR");
        platform.set_dispatch_data = find_function(driver, look_up, loader, "clIcdSetPlatformDispatchDataKHR");
    }
    platform.get_info = platform_function(&platform, API_clGetPlatformInfo);
    if (!platform.get_info)
        return "its platform has no clGetPlatformInfo";
    const char *failure = loader->takes_any ? NULL : judge_platform(&platform, loader);
    if (!failure)
        driver->platforms[driver->platform_count++] = platform;
    return failure;
}

static const char *list_platforms(struct driver *driver, const struct loader *loader)
{
    driver_look_up look_up = dlsym(driver->handle, "clGetExtensionFunctionAddress");
    /* A loader would deadlock at our first question. dlsym() also finds one that the library depends on. */
    struct module owner;
    if (module_find((uintptr_t)look_up, &owner) &&
        strncmp(basename(owner.path), "libOpenCL", strlen("libOpenCL")) == 0 &&
        module_find_string(&owner, "OCL_ICD_VENDORS"))
        return "it is an ICD loader, not a driver";
    cl_int (*get_ids)(cl_uint, cl_platform_id *, cl_uint *) =
        look_up ? find_function(driver, look_up, loader, "clIcdGetPlatformIDsKHR") : NULL;
    if (get_ids && strstr(basename(owner.path), "cltap") && look_up(API_LIST_PLATFORMS))
        get_ids = look_up(API_LIST_PLATFORMS);
    if (!get_ids)
        return "it is not an OpenCL driver";
    if (checks_icd_extension(loader) && !find_function(driver, look_up, loader, "clGetPlatformInfo"))
        return "it offers no clGetPlatformInfo, so ocl-icd skips it unless OCL_ICD_ASSUME_ICD_EXTENSION is set";
    cl_uint count = 0;
    if (get_ids(0, NULL, &count) != CL_SUCCESS || count == 0)
        return "it finds no platform on this machine";
    cl_platform_id *ids = calloc(count, sizeof(void *));
    driver->platforms = calloc(count, sizeof *driver->platforms);
    const char *failure = "it does not list its platforms";
    if (ids && driver->platforms && get_ids(count, ids, NULL) == CL_SUCCESS)
        for (size_t i = 0; i < count; i++)
            failure = add_platform(driver, ids[i], look_up, loader);
    free(ids);
    return driver->platform_count ? NULL : failure;
}

static const char *load(struct driver *driver, const struct loader *loader)
{
    if (!*driver->library)
        return "no library is named";
    driver->handle = loader_open_library(loader, driver->library);
    if (!driver->handle)
        return dlerror();
    driver->is_cltap = dlsym(driver->handle, DRIVER_MARKER) != NULL;
    return driver->is_cltap ? "it is cltap itself" : list_platforms(driver, loader);
}

void driver_open(struct driver *driver, const struct loader *loader)
{
    const char *failure = load(driver, loader);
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
