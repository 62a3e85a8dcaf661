#include "icd/placeholder.h"

#include "api/info.h"

#define SUFFIX "CLTAPPLACEHOLDER"

static _Atomic bool is_retired;

static cl_int get_info(cl_platform_id platform, cl_platform_info name, size_t capacity, void *value, size_t *size_ret)
{
    (void)platform;
    struct info_query query = {capacity, value, size_ret};
    if (is_retired)
        return CL_INVALID_PLATFORM;
    switch (name) {
    case CL_PLATFORM_PROFILE:
        return info_reply_text(query, "FULL_PROFILE");
    case CL_PLATFORM_VERSION:
        return info_reply_text(query, "OpenCL 1.2 cltap");
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:
        return info_reply_text(query, "cltap");
    case CL_PLATFORM_EXTENSIONS:
        return info_reply_text(query, "cl_khr_icd");
    case CL_PLATFORM_ICD_SUFFIX_KHR:
        return info_reply_text(query, SUFFIX);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int no_device(void)
{
    return is_retired ? CL_INVALID_PLATFORM : CL_DEVICE_NOT_FOUND;
}

static cl_int get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint capacity, cl_device_id *devices,
                             cl_uint *count_ret)
{
    (void)platform, (void)type, (void)capacity, (void)devices;
    if (count_ret && !is_retired)
        *count_ret = 0;
    return no_device();
}

typedef void (*notify_function)(const char *, const void *, size_t, void *);

static cl_context create_context_from_type(const cl_context_properties *properties, cl_device_type type,
                                           notify_function notify, void *user_data, cl_int *errcode_ret)
{
    (void)properties, (void)type, (void)notify, (void)user_data;
    if (errcode_ret)
        *errcode_ret = no_device();
    return NULL;
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
                                 notify_function notify, void *user_data, cl_int *errcode_ret)
{
    (void)count, (void)devices;
    return create_context_from_type(properties, CL_DEVICE_TYPE_ALL, notify, user_data, errcode_ret);
}

static cl_int get_gl_context_info(const cl_context_properties *properties, cl_gl_context_info name, size_t capacity,
                                  void *value, size_t *size_ret)
{
    (void)properties, (void)name;
    return is_retired ? CL_INVALID_PLATFORM : info_reply((struct info_query){capacity, value, size_ret}, NULL, 0);
}

static cl_int unload_compiler(cl_platform_id platform)
{
    (void)platform;
    return is_retired ? CL_INVALID_PLATFORM : CL_SUCCESS;
}

static void *look_up(const char *name)
{
    (void)name;
    return NULL;
}

static void *look_up_for_platform(cl_platform_id platform, const char *name)
{
    (void)platform;
    return look_up(name);
}

/* Every function that a loader routes by platform. It has no other objects to route by. */
static const union api_dispatch table = {.cl = {
                                             .clGetPlatformInfo = get_info,
                                             .clGetDeviceIDs = get_device_ids,
                                             .clCreateContext = create_context,
                                             .clCreateContextFromType = create_context_from_type,
                                             .clGetGLContextInfoKHR = get_gl_context_info,
                                             .clUnloadPlatformCompiler = unload_compiler,
                                             .clGetExtensionFunctionAddress = look_up,
                                             .clGetExtensionFunctionAddressForPlatform = look_up_for_platform,
                                         }};
static const union api_dispatch *object = &table;

const struct platform placeholder = {.id = (cl_platform_id)&object, .get_info = get_info, .look_up = look_up};

bool placeholder_is(const struct platform *platform)
{
    char suffix[sizeof SUFFIX + 1];
    return strcmp(platform_text(platform, CL_PLATFORM_ICD_SUFFIX_KHR, suffix, sizeof suffix), SUFFIX) == 0;
}

void placeholder_retire(void)
{
    is_retired = true;
}
