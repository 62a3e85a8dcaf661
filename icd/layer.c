#include "icd/layer.h"

#include "api/info.h"
#include "base/files.h"
#include "base/words.h"
#include "icd/attach.h"
#include "icd/given.h"
#include "icd/placeholder.h"
#include "icd/vendors.h"
#include "tracer/tracer.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* From cl_loader_layers. Older headers lack half of its functions, so we declare them all. */
enum { LAYER_API_VERSION = 0x4240, LAYER_NAME = 0x4241, LAYER_API_VERSION_100 = 100 };
EXPORTED cl_int clGetLayerInfo(cl_uint name, size_t capacity, void *value, size_t *size_ret);
EXPORTED cl_int clInitLayer(cl_uint count, void *const *target, cl_uint *count_ret, void *const **table_ret);
EXPORTED cl_int clInitLayerWithProperties(cl_uint count, void *const *target, cl_uint *count_ret,
                                          void *const **table_ret, const cl_ulong *properties);

struct override {
    const char *variable;
    bool is_set;
    char *original;
};

static struct override layers = {.variable = "OPENCL_LAYERS"};
static struct override sorting = {.variable = "OCL_ICD_PLATFORM_SORT"};

static cl_platform_id visible[MOST_PLATFORMS];
static size_t visible_count;
static __typeof__(&clCreateContextFromType) create_by_loader, create_on_first;

static void override_set(struct override *override, const char *value)
{
    const char *original = getenv(override->variable);
    override->original = original ? strdup(original) : NULL;
    override->is_set = true;
    setenv(override->variable, value, 1);
}

static void override_undo(struct override *override)
{
    if (override->original)
        setenv(override->variable, override->original, 1);
    else if (override->is_set)
        unsetenv(override->variable);
    free(override->original);
    *override = (struct override){.variable = override->variable};
}

void layer_announce(bool keep_unsorted)
{
    if (keep_unsorted && !sorting.is_set)
        override_set(&sorting, "none");
    /* The last layer is the nearest to the program. Loaders skip one that is named twice. */
    const char *others = getenv(layers.variable);
    char *self = module_own_path();
    char *list = self ? path_format("%s%s%s", others ? others : "", others && *others ? ":" : "", self) : NULL;
    if (self && strchr(self, ':'))
        message("loaders cannot open a layer whose path has a colon, so nothing is traced: move %s", self);
    else if (list && !layers.is_set && !(others && strcmp(others, self) == 0))
        override_set(&layers, list);
    free(list);
    free(self);
}

static cl_int get_visible_platforms(cl_uint capacity, cl_platform_id *platforms, cl_uint *count_ret)
{
    cl_int status = info_reply_list(capacity, platforms, count_ret, visible, visible_count);
    return status == CL_SUCCESS && visible_count == 0 ? CL_PLATFORM_NOT_FOUND_KHR : status;
}

/* ocl-icd settles what a NULL platform means at its first use, by an index into its own list. */
static void settle_default_platform(const cl_icd_dispatch *next, const cl_platform_id *all)
{
    struct override choice = {.variable = "OCL_ICD_DEFAULT_PLATFORM"};
    const char *text = getenv(choice.variable);
    char *end = NULL;
    size_t wanted = text ? strtoul(text, &end, 10) : 0;
    if (text && (!*text || *end))
        return;
    size_t index = 0;
    while (wanted < visible_count && all[index] != visible[wanted])
        index++;
    char number[24];
    snprintf(number, sizeof number, "%zu", wanted < visible_count ? index : MOST_PLATFORMS);
    if (wanted < visible_count ? index == wanted : visible_count == 0)
        return;
    override_set(&choice, number);
    next->clGetPlatformInfo(NULL, CL_PLATFORM_NAME, 0, NULL, &index);
    override_undo(&choice);
}

/* Without properties, Khronos' loader takes the first of its own list. We call the driver ourselves, since a platform
 * that we added to the properties would show in CL_CONTEXT_PROPERTIES. */
static cl_context create_visible_context(const cl_context_properties *properties, cl_device_type type,
                                         void (*notify)(const char *, const void *, size_t, void *), void *user_data,
                                         cl_int *errcode_ret)
{
    __typeof__(&clCreateContextFromType) create = properties ? create_by_loader : create_on_first;
    if (!create && errcode_ret)
        *errcode_ret = CL_INVALID_PLATFORM;
    return create ? create(properties, type, notify, user_data, errcode_ret) : NULL;
}

static void redirect_default_context(cl_icd_dispatch *next, const struct platform *first)
{
    create_by_loader = next->clCreateContextFromType;
    create_on_first = first ? platform_function(first, API_clCreateContextFromType) : NULL;
    next->clCreateContextFromType = create_visible_context;
}

/* Hides placeholders, and the platforms that the loader found by itself and CLTAP_DRIVER leaves out. */
static void hide_platforms(union api_dispatch *next, const struct loader *loader, const char *choice)
{
    cl_platform_id all[MOST_PLATFORMS];
    cl_uint count = 0;
    if (next->cl.clGetPlatformIDs(MOST_PLATFORMS, all, &count) != CL_SUCCESS || count > MOST_PLATFORMS)
        return;
    given_note_order(all, count);
    struct vendors wanted = {0};
    struct problem problem;
    if (choice && !vendors_wanted(&wanted, loader, choice, &problem))
        attach_complain(&problem);
    cl_platform_id shown[MOST_PLATFORMS];
    size_t shown_count = 0;
    for (size_t i = 0; i < count; i++)
        if (choice ? vendors_find_platform(&wanted, all[i]) != NULL
                   : !placeholder_is(&(struct platform){.id = all[i], .get_info = next->cl.clGetPlatformInfo}))
            shown[shown_count++] = all[i];
    if (choice && !loader->is_ocl_icd && count > 0 && !vendors_find_platform(&wanted, all[0]))
        redirect_default_context(&next->cl, shown_count ? vendors_find_platform(&wanted, shown[0]) : NULL);
    vendors_finish(&wanted);
    if (shown_count == count)
        return;
    placeholder_retire();
    memcpy(visible, shown, shown_count * sizeof(void *));
    visible_count = shown_count;
    if (loader->is_ocl_icd)
        settle_default_platform(&next->cl, all);
    next->cl.clGetPlatformIDs = get_visible_platforms;
}

static void attach_platforms(const cl_icd_dispatch *next)
{
    cl_platform_id ids[MOST_PLATFORMS];
    cl_uint count = 0;
    if (next->clGetPlatformIDs(MOST_PLATFORMS, ids, &count) != CL_SUCCESS)
        return;
    for (size_t i = 0; i < word_min(count, MOST_PLATFORMS); i++)
        attach_platform(&(struct platform){.id = ids[i], .get_info = next->clGetPlatformInfo});
}

/* A process can have two loaders, and each keeps using its pair. */
struct tables {
    union api_dispatch next, ours;
    struct tables *older;
};

static cl_int start_layer(uintptr_t caller, cl_uint count, void *const *target, cl_uint *count_ret,
                          void *const **table_ret)
{
    static struct tables *newest;
    if (!target || !count_ret || !table_ret || count <= API_SLOT(clSetContextDestructorCallback))
        return CL_INVALID_VALUE;
    int saved_errno = errno;
    struct tables *tables = calloc(1, sizeof *tables);
    if (!tables)
        return CL_OUT_OF_HOST_MEMORY;
    tables->older = newest;
    newest = tables;
    *count_ret = (cl_uint)word_min(count, API_SLOT_COUNT);
    *table_ret = tables->ours.slots; /* its NULL entries pass through */

    const struct attachment *attachment = attach();
    if (attachment->is_in_charge) {
        override_undo(&layers);
        override_undo(&sorting);
        struct loader loader;
        loader_inspect(&loader, caller);
        memcpy(tables->next.slots, target, *count_ret * sizeof *target);
        hide_platforms(&tables->next, &loader, attachment->settings.driver);
        tables->ours.cl.clGetPlatformIDs = tables->next.cl.clGetPlatformIDs;
        tables->ours.cl.clCreateContextFromType = tables->next.cl.clCreateContextFromType;
    }
    if (attachment->is_in_charge && attachment->is_tracing) {
        attach_loader(caller);
        attach_platforms(&tables->next.cl);
        tracer_wrap_table(&tables->next, &tables->ours);
    }
    errno = saved_errno;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, void *const *target, cl_uint *count_ret, void *const **table_ret)
{
    return start_layer((uintptr_t)__builtin_return_address(0), count, target, count_ret, table_ret);
}

cl_int clInitLayerWithProperties(cl_uint count, void *const *target, cl_uint *count_ret, void *const **table_ret,
                                 const cl_ulong *properties)
{
    if (properties && *properties)
        return CL_INVALID_PROPERTY;
    return start_layer((uintptr_t)__builtin_return_address(0), count, target, count_ret, table_ret);
}

cl_int clGetLayerInfo(cl_uint name, size_t capacity, void *value, size_t *size_ret)
{
    struct info_query query = {capacity, value, size_ret};
    cl_uint version = LAYER_API_VERSION_100;
    switch (name) {
    case LAYER_API_VERSION:
        return info_reply(query, &version, sizeof version);
    case LAYER_NAME:
        return info_reply_text(query, "cltap");
    default:
        return CL_INVALID_VALUE;
    }
}
