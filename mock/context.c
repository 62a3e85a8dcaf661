#include "mock/context.h"

#include "mock/command.h"
#include "mock/svm.h"

int context_find_device(const struct context *context, const struct device *device)
{
    for (size_t i = 0; i < context->device_count; i++)
        if (context->devices[i] == device)
            return (int)i;
    return -1;
}

uint64_t context_most(const struct context *context, cl_device_info key)
{
    uint64_t most = 0;
    for (size_t i = 0; i < context->device_count; i++)
        most = word_max(most, device_number(context->devices[i], key));
    return most;
}

uint64_t context_any(const struct context *context, cl_device_info key)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < context->device_count; i++)
        bits |= device_number(context->devices[i], key);
    return bits;
}

cl_int devices_reply(struct info_query query, struct device *const *devices, size_t count)
{
    void *handles[MOST_DEVICES];
    for (size_t i = 0; i < count; i++)
        handles[i] = object_handle(devices[i]);
    return info_reply(query, handles, count * sizeof *handles);
}

static struct device *find_room(const struct context *context, uint64_t bytes)
{
    for (size_t i = 0; i < context->device_count; i++) {
        struct device *root = context->devices[i]->root;
        if (bytes <= device_number(root, CL_DEVICE_GLOBAL_MEM_SIZE) - root->used_bytes)
            return root;
    }
    return NULL;
}

cl_int context_charge(const struct context *context, uint64_t bytes, struct device **payer)
{
    *payer = find_room(context, bytes);
    /* Deferred commands may be all that holds memory which the program has released. */
    if (!*payer && command_run_deferred())
        *payer = find_room(context, bytes);
    if (*payer) {
        (*payer)->used_bytes += bytes;
        return CL_SUCCESS;
    }
    const struct device *first = context->devices[0]->root;
    return reject(CL_MEM_OBJECT_ALLOCATION_FAILURE, "%lu bytes do not fit: %lu of this device's %lu are in use", bytes,
                  first->used_bytes, device_number(first, CL_DEVICE_GLOBAL_MEM_SIZE));
}

static void destroy(void *data)
{
    struct context *context = data;
    svm_free_all(context);
    for (size_t i = 0; i < context->device_count; i++)
        object_drop(context->devices[i]);
}

/* What both ways of making a context are given. */
struct request {
    struct properties properties;
    struct platform *platform; /* NULL if the properties name none */
    context_callback_fn notify;
    void *user_data;
};

static cl_int read_request(struct request *request, const cl_context_properties *list, context_callback_fn notify,
                           void *user_data)
{
    *request = (struct request){.notify = notify, .user_data = user_data};
    TRY(properties_read(&request->properties, list,
                        (const uint64_t[]){CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC, 0}, CL_INVALID_PROPERTY));
    if (properties_get(&request->properties, CL_CONTEXT_INTEROP_USER_SYNC, CL_FALSE) > CL_TRUE)
        return reject(CL_INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC is neither true nor false");
    request->platform =
        object_find(word_pointer(properties_get(&request->properties, CL_CONTEXT_PLATFORM, 0)), API_TYPE_PLATFORM);
    if (!request->platform && properties_has(&request->properties, CL_CONTEXT_PLATFORM))
        return reject(CL_INVALID_PLATFORM, "CL_CONTEXT_PLATFORM is not one of the mock's platforms");
    return !notify && user_data ? reject(CL_INVALID_VALUE, "there is user_data but no pfn_notify") : CL_SUCCESS;
}

static cl_int create(const struct request *request, struct device *const *devices, size_t count, cl_context *result)
{
    for (size_t i = 0; i < count; i++) {
        if (devices[i]->object.platform != (request->platform ? request->platform : devices[0]->object.platform))
            return reject(CL_INVALID_DEVICE, "device %zu belongs to another platform", i);
        if (!device_number(devices[i], CL_DEVICE_AVAILABLE))
            return reject(CL_DEVICE_NOT_AVAILABLE, "the profile of device %zu says that it is not available", i);
    }
    if (properties_has(&request->properties, CL_CONTEXT_INTEROP_USER_SYNC) &&
        !object_has_version(devices[0], OPENCL(1, 2)))
        return reject(CL_INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC needs OpenCL 1.2");
    struct context *context =
        object_new(sizeof *context + count * sizeof(void *), API_TYPE_CONTEXT, &devices[0]->object, destroy);
    if (!context)
        return reject_memory();
    context->object.context = context;
    context->properties = request->properties;
    context->notify = request->notify;
    context->user_data = request->user_data;
    for (size_t i = 0; i < count; i++)
        if (context_find_device(context, devices[i]) < 0)
            context->devices[context->device_count++] = object_hold(devices[i]);
    *result = object_handle(context);
    return CL_SUCCESS;
}

static cl_int create_from_list(const struct request *request, cl_uint count, const cl_device_id *handles,
                               cl_context *result)
{
    if (!handles || count == 0)
        return reject(CL_INVALID_VALUE, "no device is given");
    if (count > MOST_DEVICES)
        return reject(CL_OUT_OF_RESOURCES, "%u devices are more than the mock's %d", count, MOST_DEVICES);
    struct device *devices[MOST_DEVICES];
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < count; i++)
        if (!(devices[i] = object_cast(handles[i], API_TYPE_DEVICE, "a device in the list", &status)))
            return status;
    return create(request, devices, count, result);
}

static cl_int create_from_type(const struct request *request, cl_device_type type, cl_context *result)
{
    struct device *devices[MOST_DEVICES];
    size_t count = 0;
    size_t available = 0;
    TRY(platform_choose_devices(request->platform ? request->platform : platform_first(), type, devices, &count));
    for (size_t i = 0; i < count; i++)
        if (device_number(devices[i], CL_DEVICE_AVAILABLE))
            devices[available++] = devices[i];
    if (available == 0)
        return reject(CL_DEVICE_NOT_AVAILABLE, "the profiles say that no device of this type is available");
    return create(request, devices, available, result);
}

/* The callback also hears why its context could not be made. */
static cl_int report(const struct request *request, cl_int status)
{
    if (status != CL_SUCCESS)
        notice_post_reason(request->notify, request->user_data);
    return status;
}

cl_int mock_clCreateContext(const cl_context_properties *list, cl_uint count, const cl_device_id *handles,
                            context_callback_fn notify, void *user_data, cl_context *result)
{
    struct request request;
    cl_int status = read_request(&request, list, notify, user_data);
    return report(&request, status == CL_SUCCESS ? create_from_list(&request, count, handles, result) : status);
}

cl_int mock_clCreateContextFromType(const cl_context_properties *list, cl_device_type type, context_callback_fn notify,
                                    void *user_data, cl_context *result)
{
    struct request request;
    cl_int status = read_request(&request, list, notify, user_data);
    return report(&request, status == CL_SUCCESS ? create_from_type(&request, type, result) : status);
}

cl_int mock_clRetainContext(struct context *context)
{
    return object_retain(context);
}

cl_int mock_clReleaseContext(struct context *context)
{
    return object_release(context);
}

cl_int mock_clSetContextDestructorCallback(struct context *context, context_destructor_fn notify, void *user_data)
{
    return object_add_destructor(context, notify, user_data);
}

static cl_int answer(const struct context *context, cl_context_info name, struct info_query query)
{
    switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT:
        return REPLY(query, cl_uint, context->object.references);
    case CL_CONTEXT_NUM_DEVICES:
        return object_has_version(context, OPENCL(1, 1)) ? REPLY(query, cl_uint, (cl_uint)context->device_count)
                                                         : UNKNOWN_QUERY;
    case CL_CONTEXT_DEVICES:
        return devices_reply(query, context->devices, context->device_count);
    case CL_CONTEXT_PROPERTIES:
        return info_reply(query, context->properties.words, context->properties.size);
    default:
        return UNKNOWN_QUERY;
    }
}

cl_int mock_clGetContextInfo(struct context *context, cl_context_info name, struct info_query query)
{
    return mock_finish_query(answer(context, name, query), name, query);
}
