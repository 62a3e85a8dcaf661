/* libcltap-mock.so as an ICD. */
#include "mock/control.h"
#include "mock/kernel.h"
#include "mock/platform.h"
#include "mock/recorded/learner.h"
#include "mock/stages.h"

static cl_int list_platforms(cl_uint capacity, cl_platform_id *platforms, cl_uint *count_ret)
{
    mock_start();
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
    mock_enter(API_clCreateCommandQueueWithPropertiesKHR);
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

static cl_program create_program_with_il_khr(cl_context context, const void *il, size_t size, cl_int *errcode_ret)
{
    mock_enter(API_clCreateProgramWithILKHR);
    cl_int status = CL_SUCCESS;
    cl_program program = NULL;
    struct context *own_context = object_cast(context, API_TYPE_CONTEXT, "context", &status);
    if (own_context)
        status = mock_clCreateProgramWithIL(own_context, il, size, &program);
    mock_leave();
    if (errcode_ret)
        *errcode_ret = status;
    return program;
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
    if (strcmp(name, LEARNER_NAME) == 0)
        return (void *)&mock_learner;
    if (strcmp(name, MOCK_CONTROL_NAME) == 0)
        return (void *)&mock_control;
    return strcmp(name, API_TAKE_REASON) == 0 ? take_reason : NULL;
}

/* Whoever calls get_platform_ids() is taken for a loader. */
static void *look_up_for_program(const char *name)
{
    void *function = clGetExtensionFunctionAddress(name);
    return function == get_platform_ids ? (void *)list_platforms : function;
}

cl_int mock_clGetExtensionFunctionAddress(const char *name, void **result)
{
    *result = look_up_for_program(name);
    return CL_SUCCESS;
}

cl_int mock_clGetExtensionFunctionAddressForPlatform(struct platform *platform, const char *name, void **result)
{
    static const struct {
        const char *name, *extension;
        void *function;
    } offered[] = {
        {"clCreateCommandQueueWithPropertiesKHR", "cl_khr_create_command_queue", create_queue_khr},
        {"clCreateProgramWithILKHR", "cl_khr_il_program", create_program_with_il_khr},
    };
    *result = look_up_for_program(name);
    for (size_t i = 0; name && i < COUNT_OF(offered); i++)
        for (size_t j = 0; strcmp(name, offered[i].name) == 0 && j < platform->device_count; j++)
            if (profile_has(platform->devices[j]->profile, offered[i].extension))
                *result = offered[i].function;
    return CL_SUCCESS;
}
