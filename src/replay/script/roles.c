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

struct roles roles_known[API_FUNCTION_COUNT + 1];

static enum shape shape_of(const struct api_field *field)
{
    enum api_kind kind = field->type->kind;
    if (field->passing == API_IN_WORD)
        return kind == API_KIND_UNSIGNED || kind == API_KIND_ENUM ? SHAPE_NUMBER
               : kind == API_KIND_HANDLE                          ? SHAPE_HANDLE
                                                                  : SHAPE_OTHER;
    if (field->passing == API_IN_MEMORY && field->type != &api_types[API_TYPE_MUTABLE_CONFIG_ARRAY])
        return SHAPE_LIST;
    if (field->passing == API_OUT || field->passing == API_OUT_ALWAYS || field->passing == API_OUT_EVENT)
        return SHAPE_OUTPUT;
    if (field->passing == API_FACTS || field->passing == API_TIMES)
        return SHAPE_NONE;
    return field->passing == API_LATE && kind == API_KIND_ARGUMENT ? SHAPE_ARGUMENT : SHAPE_OTHER;
}

void roles_describe(const struct api_function *function, struct roles *roles)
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
    roles->is_simple = (function->arg_index >= 0 && !roles->is_query) || function->retains || function->releases;
    roles->concerns_memory =
        function->returned >= 0 || roles->source.memory >= 0 || roles->target.memory >= 0 || roles->mapped >= 0;
    roles->lengths = -1;
    for (size_t i = 0; i < function->field_count && !roles->refusal; i++) {
        roles->shapes[i] = shape_of(&function->fields[i]);
        if (function->fields[i].passing == API_IN_STRINGS && function->fields[i].written >= 0)
            roles->lengths = function->fields[i].written;
    }
}
