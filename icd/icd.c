/* libcltap.so as an ICD. It gives the loader the drivers' own platforms, and arranges to see their calls. */
#include "api/info.h"
#include "base/words.h"
#include "icd/attach.h"
#include "icd/control.h"
#include "icd/given.h"
#include "icd/layer.h"
#include "icd/patch.h"
#include "icd/placeholder.h"
#include "icd/vendors.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/auxv.h>

/* The latest loader to ask gets the given platforms from this one on. */
static size_t offer_start;

static void hook(struct platform *platform, const struct loader *loader, bool is_found_by_loader)
{
    char name[128];
    /* The loader asks such a driver for its functions, and reads no table that we could write to. */
    if (is_found_by_loader && loader->has_icd2 && platform_is_icd2(platform->id))
        message("this loader has no layers, so '%s' is traced only under `cltap record`",
                platform_text(platform, CL_PLATFORM_NAME, name, sizeof name));
    else
        platform->look_up = patch_platform(platform, loader);
}

/* Gives the wanted platforms that the loader does not find by itself. */
static void give_wanted(const struct loader *loader, const struct vendors *own, const struct attachment *attachment)
{
    struct vendors wanted;
    struct problem problem;
    if (!vendors_wanted(&wanted, loader, attachment->settings.driver, &problem) && attachment->is_tracing)
        attach_complain(&problem);
    for (const struct driver *driver = wanted.drivers; driver < wanted.drivers + wanted.count; driver++) {
        for (size_t i = 0; i < driver->platform_count; i++) {
            struct platform platform = driver->platforms[i];
            bool is_found_by_loader = vendors_find_platform(own, platform.id) != NULL;
            if (attachment->is_tracing && !loader->has_layers)
                hook(&platform, loader, is_found_by_loader);
            if (!is_found_by_loader)
                given_add(&platform, loader);
        }
    }
    vendors_finish(&wanted);
}

static bool has_icd2_platform(const struct vendors *vendors)
{
    for (const struct driver *driver = vendors->drivers; driver < vendors->drivers + vendors->count; driver++)
        for (size_t i = 0; i < driver->platform_count; i++)
            if (platform_is_icd2(driver->platforms[i].id))
                return true;
    return false;
}

static void make_offer(uintptr_t caller)
{
    static uintptr_t last_loader;
    const struct attachment *attachment = attach_as_driver();
    struct loader loader;
    loader_inspect(&loader, caller);
    /* ocl-icd asks once for each file that names us. */
    bool is_first_ask = attachment->is_in_charge && loader.module.low != last_loader;
    last_loader = loader.module.low;
    if (is_first_ask)
        attach_loader(caller);
    if (attachment->is_tracing && !loader.has_layers)
        patch_note_start_up(&loader);

    struct vendors own;
    vendors_of_loader(&own, &loader);
    offer_start = given_count();
    if (is_first_ask)
        give_wanted(&loader, &own, attachment);
    size_t platform_count = vendors_platform_count(&own) + given_count() - offer_start;
    /* Without layers nothing can hide a placeholder, so we give none where ocl-icd's fault does no harm. */
    bool is_last = own.count == 0 || own.drivers[own.count - 1].is_cltap;
    bool needs_placeholder = given_count() == offer_start && loader.is_ocl_icd && (loader.has_layers || !is_last);
    /* There it would do worse than that fault, unless it comes before the one platform and is not sorted. */
    if (loader.moves_icd2 && has_icd2_platform(&own) && (is_last || platform_count > 1))
        needs_placeholder = false;
    vendors_finish(&own);
    if (needs_placeholder)
        given_add(&placeholder, &loader);

    /* To sort, ocl-icd counts devices, which starts a driver's threads: a program could no longer fork after
     * listing the platforms. It does not sort a single platform, so the placeholder must not make it. */
    bool reads_layers = loader.has_layers && (loader.is_ocl_icd || !getauxval(AT_SECURE));
    if (attachment->is_in_charge && reads_layers)
        layer_announce(needs_placeholder && platform_count == 1);
}

/* Loaders ask for the number first, and then for the list. */
static cl_int get_platform_ids(cl_uint capacity, cl_platform_id *platforms, cl_uint *count_ret)
{
    int saved_errno = errno;
    if (!platforms)
        make_offer((uintptr_t)__builtin_return_address(0));
    errno = saved_errno;
    cl_platform_id ids[MOST_PLATFORMS];
    size_t count = given_count() - offer_start;
    for (size_t i = 0; i < count; i++)
        ids[i] = given_id(offer_start + i);
    cl_int status = info_reply_list(capacity, platforms, count_ret, ids, count);
    return status == CL_SUCCESS && count == 0 ? CL_PLATFORM_NOT_FOUND_KHR : status;
}

/* Only ocl-icd asks this, as it starts. A driver that the user chose by its file need not have cl_khr_icd. */
static cl_int get_platform_info(cl_platform_id id, cl_platform_info name, size_t capacity, void *value,
                                size_t *size_ret)
{
    const struct platform *platform = given_find(id);
    if (platform && name == CL_PLATFORM_EXTENSIONS)
        return info_reply_text((struct info_query){capacity, value, size_ret}, "cl_khr_icd");
    return platform ? platform->get_info(id, name, capacity, value, size_ret) : CL_INVALID_PLATFORM;
}

/* The two functions of cl_khr_icd 2.0. */
static void *get_function_for_platform(cl_platform_id id, const char *name)
{
    const struct platform *platform = given_find(id);
    if (!platform || !platform->get_function)
        return NULL;
    void *traced = patch_function(id, name);
    return traced ? traced : platform->get_function(id, name);
}

static cl_int set_dispatch_data(cl_platform_id id, void *data)
{
    const struct platform *platform = given_find(id);
    return platform && platform->set_dispatch_data ? platform->set_dispatch_data(id, data) : CL_INVALID_PLATFORM;
}

EXPORTED void *clGetExtensionFunctionAddress(const char *func_name)
{
    static const struct {
        const char *name;
        void *function;
    } ours[] = {
        {"clIcdGetPlatformIDsKHR", get_platform_ids},
        {"clGetPlatformInfo", get_platform_info},
        {"clIcdGetFunctionAddressForPlatformKHR", get_function_for_platform},
        {"clIcdSetPlatformDispatchDataKHR", set_dispatch_data},
        {TRACER_CONTROL_NAME, (void *)&tracer_control},
    };
    for (size_t i = 0; func_name && i < COUNT_OF(ours); i++)
        if (strcmp(func_name, ours[i].name) == 0)
            return ours[i].function;
    return func_name ? given_look_up(func_name) : NULL;
}
