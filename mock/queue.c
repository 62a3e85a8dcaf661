#include "mock/queue.h"

#include "mock/command.h"

enum { ON_DEVICE_FLAGS = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT };

static cl_int check_flags(const struct device *device, cl_command_queue_properties flags,
                          cl_command_queue_properties more)
{
    if (flags & ~(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE | more))
        return reject(CL_INVALID_VALUE, "0x%lX has bits that are no queue properties", flags);
    if ((flags & ON_DEVICE_FLAGS) == CL_QUEUE_ON_DEVICE_DEFAULT ||
        (flags & CL_QUEUE_ON_DEVICE && !(flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)))
        return reject(CL_INVALID_VALUE,
                      "a default queue must be on the device, and one on the device must be out of order");
    if (flags & CL_QUEUE_ON_DEVICE)
        return reject(CL_INVALID_QUEUE_PROPERTIES, "the mock has no queues on the device");
    if (flags & ~device_number(device, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES))
        return reject(CL_INVALID_QUEUE_PROPERTIES, "this device's queues lack the properties 0x%lX",
                      flags & ~device_number(device, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES));
    return CL_SUCCESS;
}

static void destroy(void *queue)
{
    object_drop(((struct queue *)queue)->device);
}

static cl_int create(struct context *context, struct device *device, cl_command_queue_properties flags,
                     const struct properties *properties, cl_command_queue *result)
{
    if (context_find_device(context, device) < 0)
        return reject(CL_INVALID_DEVICE, "the device is not in the context");
    TRY(check_flags(device, flags, properties ? ON_DEVICE_FLAGS : 0));
    struct queue *queue = object_new(sizeof *queue, API_TYPE_QUEUE, &context->object, destroy);
    if (!queue)
        return reject_memory();
    queue->device = object_hold(device);
    queue->flags = flags;
    if (properties)
        queue->properties = *properties;
    *result = object_handle(queue);
    return CL_SUCCESS;
}

cl_int mock_clCreateCommandQueue(struct context *context, struct device *device, cl_command_queue_properties flags,
                                 cl_command_queue *result)
{
    return create(context, device, flags, NULL, result);
}

/* Both kinds of hint have the same three values. */
static cl_int check_hint(const struct properties *properties, uint64_t key)
{
    uint64_t hint = properties_get(properties, key, CL_QUEUE_PRIORITY_MED_KHR);
    if (hint != CL_QUEUE_PRIORITY_HIGH_KHR && hint != CL_QUEUE_PRIORITY_MED_KHR && hint != CL_QUEUE_PRIORITY_LOW_KHR)
        return reject(CL_INVALID_VALUE, "0x%lX is none of the hints high, medium and low", hint);
    return CL_SUCCESS;
}

cl_int mock_clCreateCommandQueueWithProperties(struct context *context, struct device *device,
                                               const cl_queue_properties *list, cl_command_queue *result)
{
    uint64_t keys[5] = {CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE};
    size_t count = 2;
    if (profile_has(device->profile, "cl_khr_priority_hints"))
        keys[count++] = CL_QUEUE_PRIORITY_KHR;
    if (profile_has(device->profile, "cl_khr_throttle_hints"))
        keys[count++] = CL_QUEUE_THROTTLE_KHR;
    struct properties properties;
    TRY(properties_read(&properties, list, keys, CL_INVALID_VALUE));
    TRY(check_hint(&properties, CL_QUEUE_PRIORITY_KHR));
    TRY(check_hint(&properties, CL_QUEUE_THROTTLE_KHR));
    cl_command_queue_properties flags = properties_get(&properties, CL_QUEUE_PROPERTIES, 0);
    if (properties_has(&properties, CL_QUEUE_SIZE) && !(flags & CL_QUEUE_ON_DEVICE))
        return reject(CL_INVALID_VALUE, "only a queue on the device has a size");
    return create(context, device, flags, &properties, result);
}

cl_int mock_clRetainCommandQueue(struct queue *queue)
{
    return object_retain(queue);
}

cl_int mock_clReleaseCommandQueue(struct queue *queue)
{
    mock_clFlush(queue);
    return object_release(queue);
}

cl_int mock_clSetCommandQueueProperty(struct queue *queue, cl_command_queue_properties flags, cl_bool enable,
                                      cl_command_queue_properties *old_flags)
{
    TRY(check_flags(queue->device, flags, 0));
    cl_command_queue_properties changed = enable ? flags & ~queue->flags : flags & queue->flags;
    if (old_flags)
        *old_flags = queue->flags;
    queue->flags ^= changed;
    return changed & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE ? mock_clFinish(queue) : CL_SUCCESS;
}

cl_int mock_clSetDefaultDeviceCommandQueue(struct context *context, struct device *device, struct queue *queue)
{
    (void)context, (void)device, (void)queue;
    return reject(CL_INVALID_OPERATION, "the mock has no queues on the device");
}

static cl_int answer(const struct queue *queue, cl_command_queue_info name, struct info_query query)
{
    switch (name) {
    case CL_QUEUE_CONTEXT:
        return REPLY(query, void *, object_handle(queue->object.context));
    case CL_QUEUE_DEVICE:
        return REPLY(query, void *, object_handle(queue->device));
    case CL_QUEUE_REFERENCE_COUNT:
        return REPLY(query, cl_uint, queue->object.references);
    case CL_QUEUE_PROPERTIES:
        return REPLY(query, cl_command_queue_properties, queue->flags);
    case CL_QUEUE_SIZE:
        return object_has_version(queue, OPENCL(2, 0))
                   ? reject(CL_INVALID_COMMAND_QUEUE, "only a queue on the device has a size")
                   : UNKNOWN_QUERY;
    case CL_QUEUE_DEVICE_DEFAULT:
        return object_has_version(queue, OPENCL(2, 1)) ? REPLY(query, void *, NULL) : UNKNOWN_QUERY;
    case CL_QUEUE_PROPERTIES_ARRAY:
        return object_has_version(queue, OPENCL(3, 0))
                   ? info_reply(query, queue->properties.words, queue->properties.size)
                   : UNKNOWN_QUERY;
    default:
        return UNKNOWN_QUERY;
    }
}

cl_int mock_clGetCommandQueueInfo(struct queue *queue, cl_command_queue_info name, struct info_query query)
{
    return mock_finish_query(answer(queue, name, query), name, query);
}
