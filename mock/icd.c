/* libcltap-mock.so as an ICD. */
#include "mock/arena.h"
#include "mock/command.h"
#include "mock/compile/cache.h"
#include "mock/compile/compile.h"
#include "mock/kernel.h"
#include "mock/reference.h"
#include "mock/stages.h"

#include <stdlib.h>

struct settings mock_settings;

static void before_fork(void)
{
    pthread_mutex_lock(&mock_lock);
}

static void after_fork_in_parent(void)
{
    pthread_mutex_unlock(&mock_lock);
}

static void after_fork_in_child(void)
{
    arena_leave_parent();
    command_forget_waiting_threads();
    compile_forget();
    reference_forget();
    pthread_mutex_unlock(&mock_lock);
}

static void start(void)
{
    static struct profiles profiles;
    struct problem problem;
    if (!settings_from_environment(&mock_settings, &problem) ||
        !profiles_load(&profiles, mock_settings.profile, &problem)) {
        message("%s; the mock has no device", problem.text);
        return;
    }
    uint64_t bytes = 0;
    for (size_t i = 0; i < profiles.count; i++)
        bytes += word_min(profile_number(&profiles.items[i], CL_DEVICE_GLOBAL_MEM_SIZE), UINT64_MAX / profiles.count);
    arena_expect(bytes);
    cache_init(mock_settings.cache_limit);
    platforms_init(&profiles);
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

static cl_int list_platforms(cl_uint capacity, cl_platform_id *platforms, cl_uint *count_ret)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    /* Not through the table, where a tracer may have put its own. */
    return mock_clGetPlatformIDs(capacity, platforms, count_ret);
}

/* Loaders ask for the number first, and then for the list. */
static cl_int get_platform_ids(cl_uint capacity, cl_platform_id *platforms, cl_uint *count_ret)
{
    cl_int status = list_platforms(capacity, platforms, count_ret);
    if (status == CL_SUCCESS && !platforms)
        stages_attach((uintptr_t)__builtin_return_address(0));
    return status;
}

/* For the tracer. Only the first to ask after a call gets it. */
static size_t take_reason(char *to, size_t capacity)
{
    size_t length = strnlen(mock_own_call.reason, capacity);
    memcpy(to, mock_own_call.reason, length);
    mock_own_call.reason[0] = '\0';
    return length;
}

static cl_command_queue create_queue_khr(cl_context context, cl_device_id device, const cl_queue_properties *list,
                                         cl_int *errcode_ret)
{
    /* The extension is this function of OpenCL 2.0, for platforms that are older. */
    mock_enter(API_clCreateCommandQueue);
    cl_int status = CL_SUCCESS;
    cl_command_queue queue = NULL;
    struct context *own_context = object_cast(context, API_TYPE_CONTEXT, "context", &status);
    struct device *own_device = own_context ? object_cast(device, API_TYPE_DEVICE, "device", &status) : NULL;
    if (own_device)
        status = mock_clCreateCommandQueueWithProperties(own_context, own_device, list, &queue);
    mock_leave();
    if (errcode_ret)
        *errcode_ret = status;
    return queue;
}

__attribute__((visibility("default"))) void *clGetExtensionFunctionAddress(const char *func_name)
{
    const char *name = func_name ? func_name : "";
    if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0)
        return get_platform_ids;
    if (strcmp(name, API_LIST_PLATFORMS) == 0)
        return list_platforms;
    if (strcmp(name, API_GET_PARAM_INFO) == 0)
        return kernel_get_param_info;
    if (strcmp(name, "clGetPlatformInfo") == 0)
        return mock_table.cl.clGetPlatformInfo;
    return strcmp(name, API_TAKE_REASON) == 0 ? take_reason : NULL;
}

cl_int mock_clGetExtensionFunctionAddress(const char *name, void **result)
{
    *result = clGetExtensionFunctionAddress(name);
    return CL_SUCCESS;
}

cl_int mock_clGetExtensionFunctionAddressForPlatform(struct platform *platform, const char *name, void **result)
{
    bool has_extension = false;
    for (size_t i = 0; name && strcmp(name, "clCreateCommandQueueWithPropertiesKHR") == 0 && i < platform->device_count;
         i++)
        has_extension |= profile_has(platform->devices[i]->profile, "cl_khr_create_command_queue");
    *result = has_extension ? (void *)create_queue_khr : clGetExtensionFunctionAddress(name);
    return CL_SUCCESS;
}
