#include "replay/play/stage.h"

#include "base/words.h"

struct stage *stage_new(const struct platform *platform)
{
    struct stage *stage = g_new0(struct stage, 1);
    char text[256];
    stage->platform = *platform;
    stage->version = api_parse_version(platform_text(platform, CL_PLATFORM_VERSION, text, sizeof text));
    platform_fill_table(platform, stage->version, &stage->table);
    stage->flush_waits = strcmp(platform_text(platform, CL_PLATFORM_NAME, text, sizeof text), "Oclgrind") == 0;
    stage->devices = g_ptr_array_new();
    const cl_icd_dispatch *cl = &stage->table.cl;
    cl_uint count = 0;
    if (!cl->clGetDeviceIDs || !cl->clGetDeviceInfo ||
        cl->clGetDeviceIDs(platform->id, CL_DEVICE_TYPE_ALL, 0, NULL, &count))
        return stage;
    g_ptr_array_set_size(stage->devices, (gint)count);
    if (cl->clGetDeviceIDs(platform->id, CL_DEVICE_TYPE_ALL, count, (cl_device_id *)stage->devices->pdata, NULL))
        g_ptr_array_set_size(stage->devices, 0);
    return stage;
}

void stage_free(void *stage)
{
    g_ptr_array_unref(((struct stage *)stage)->devices);
    g_free(stage);
}

void *stage_ask(const struct stage *stage, cl_device_id device, cl_device_info name, size_t *size)
{
    size_t bytes = 0;
    if (stage->table.cl.clGetDeviceInfo(device, name, 0, NULL, &bytes) != CL_SUCCESS || bytes > API_COUNT_LIMIT)
        bytes = 0;
    void *answer = g_malloc0(bytes + sizeof(uint64_t));
    if (bytes && stage->table.cl.clGetDeviceInfo(device, name, bytes, answer, NULL) != CL_SUCCESS)
        bytes = 0;
    if (size)
        *size = bytes;
    return answer;
}

uint64_t stage_number(const struct stage *stage, cl_device_id device, cl_device_info name)
{
    void *answer = stage_ask(stage, device, name, NULL);
    uint64_t number = word_at(answer, 0);
    g_free(answer);
    return number;
}

static const struct api_function *find_revision(const struct stage *stage, const struct api_function *function)
{
    for (guint i = 0; i < stage->devices->len; i++) {
        size_t size = 0;
        void *answer = stage_ask(stage, stage->devices->pdata[i], CL_DEVICE_EXTENSIONS_WITH_VERSION, &size);
        const cl_name_version *entry = api_find_versioned(answer, size, function->revision.extension);
        const struct api_function *revision = entry ? api_find_revision(function->name, entry->version) : NULL;
        g_free(answer);
        if (entry)
            return revision;
    }
    return NULL;
}

/* For a platform before OpenCL 2.0. Many programs need nothing else of 2.0. */
static cl_command_queue CL_API_CALL create_queue_by_flags(cl_context context, cl_device_id device,
                                                          const cl_queue_properties *properties, cl_int *status)
{
    cl_command_queue_properties flags = 0;
    for (; properties && properties[0]; properties += 2) {
        if (properties[0] != CL_QUEUE_PROPERTIES) {
            *status = CL_INVALID_VALUE;
            return NULL;
        }
        flags = properties[1];
    }
    return (*(const cl_icd_dispatch *const *)context)->clCreateCommandQueue(context, device, flags, status);
}

void stage_look_up(struct stage *stage, const struct api_function *function)
{
    const cl_icd_dispatch *cl = &stage->table.cl;
    const struct api_function *theirs = function->revision.extension ? find_revision(stage, function) : function;
    void *address = NULL;
    if (function->slot >= 0)
        address = stage->table.slots[function->slot];
    /* The script builds only the later structures of this one. */
    if (!address && theirs && theirs->id != API_clUpdateMutableCommandsKHR_early &&
        (function->slot < 0 || g_ascii_isupper(function->name[strlen(function->name) - 2])))
        address = cl->clGetExtensionFunctionAddressForPlatform
                      ? cl->clGetExtensionFunctionAddressForPlatform(stage->platform.id, function->name)
                      : stage->platform.look_up(function->name);
    if (!address && function->id == API_clCreateCommandQueueWithProperties && cl->clCreateCommandQueue &&
        !stage->is_literal)
        address = (void *)create_queue_by_flags;
    stage->entries[function->id].is_known = true;
    stage->entries[function->id].function = theirs;
    stage->entries[function->id].address = address;
}
