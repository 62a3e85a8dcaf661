#include "replay/script/roles.h"

#include "base/words.h"

#include <glib.h>

#define FOREIGN "shares an object with GL, EGL or another API, which changes it out of the trace's sight"

/* The functions of which their parameters do not tell enough. */
static const struct {
    enum api_function_id id;
    struct roles roles;
} particular[] = {
    {API_clEnqueueNativeKernel, {.refusal = "runs a native kernel, which is code of the program"}},
    {API_clImportMemoryARM, {.refusal = FOREIGN}},
    {API_clGetSemaphoreHandleForTypeKHR, {.refusal = FOREIGN}},
    {API_clReImportSemaphoreSyncFdKHR, {.refusal = FOREIGN}},
    {API_clEnqueueReadHostPipeINTEL, {.refusal = "uses a host pipe"}},
    {API_clEnqueueWriteHostPipeINTEL, {.refusal = "uses a host pipe"}},
    {API_clSetKernelArgDevicePointerEXT, {.refusal = "passes the device's address of a buffer"}},
    {API_clSVMAllocWithPropertiesKHR, {.refusal = "allocates by cl_khr_unified_svm, whose types are the device's own"}},
    {API_clGetExtensionFunctionAddress, {.is_ignored = true}},
    {API_clGetExtensionFunctionAddressForPlatform, {.is_ignored = true}},
    {API_clIcdGetFunctionAddressForPlatformKHR, {.is_ignored = true}},
    {API_clIcdSetPlatformDispatchDataKHR, {.is_ignored = true}},
    {API_clHostMemAllocINTEL, {.is_usm = true, .is_fine_grained = true}},
    {API_clSharedMemAllocINTEL, {.is_usm = true, .is_fine_grained = true}},
    {API_clDeviceMemAllocINTEL, {.is_usm = true, .is_device_only = true}},
};

static void describe(const struct api_function *function, struct roles *roles)
{
    for (size_t i = 0; i < COUNT_OF(particular); i++)
        if (particular[i].id == function->id)
            *roles = particular[i].roles;
    roles->is_known = true;
    roles->is_query = g_str_has_prefix(function->name, "clGet");
    if (function->id == API_FUNCTION_COUNT)
        roles->refusal = "is unknown to this cltap";
    if (strstr(function->groups, "sharing") && !roles->refusal) {
        roles->is_ignored = roles->is_query;
        roles->refusal = roles->is_query ? NULL : FOREIGN;
    }
    sides_of(function, &roles->source, &roles->target);
    roles->mapped = (int8_t)api_find_named(function, "mapped_ptr");
    roles->il = (int8_t)api_find_named(function, "il");
    roles->options = (int8_t)api_find_named(function, "options");
    roles->flags = (int8_t)api_find_param(function, API_TYPE_MEM_FLAGS);
    roles->map_flags = (int8_t)api_find_param(function, API_TYPE_MAP_FLAGS);
    roles->events = (int8_t)api_find_param(function, API_TYPE_EVENT_ARRAY);
}

const struct roles *roles_of(const struct api_function *function)
{
    static struct roles all[API_FUNCTION_COUNT + 1];
    if (!all[function->id].is_known)
        describe(function, &all[function->id]);
    return &all[function->id];
}
