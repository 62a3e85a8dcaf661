#include "mock/pattern.h"
#include "mock/recorded/recorded.h"

#include <stdlib.h>

struct native {
    struct work work;
    native_kernel_fn function;
    uint8_t *args;
    struct mem **buffers; /* each held, or NULL */
    size_t count;
};

static cl_int run(struct work *work)
{
    const struct native *native = (const struct native *)work;
    for (size_t i = 0; recorded_is_on && i < native->count; i++)
        if (native->buffers[i])
            TRY(recorded_lend(native->buffers[i], NULL, "a native kernel"));
    struct mock_call call;
    mock_unlock(&call);
    native->function(native->args);
    mock_relock(&call);
    for (size_t i = 0; recorded_is_on && i < native->count; i++)
        if (native->buffers[i])
            recorded_take_back(native->buffers[i], NULL);
    return CL_SUCCESS;
}

static void finish(struct work *work)
{
    const struct native *native = (const struct native *)work;
    for (size_t i = 0; i < native->count; i++)
        object_drop(native->buffers[i]);
    free(native->buffers);
    free(native->args);
}

/* Puts each buffer's address where the program has left room for it. */
static cl_int take_buffers(struct native *native, const struct queue *queue, const void *args, size_t bytes,
                           cl_uint count, const cl_mem *list, const void **places)
{
    for (; native->count < count; native->count++) {
        size_t offset = (uintptr_t)places[native->count] - (uintptr_t)args;
        if (!native->args || offset > bytes || bytes - offset < sizeof(void *))
            return reject(CL_INVALID_VALUE, "the place of memory object %zu is not within args", native->count);
        memset(native->args + offset, 0, sizeof(void *));
        if (!list[native->count])
            continue;
        cl_int status = CL_SUCCESS;
        struct mem *buffer = object_cast(list[native->count], API_TYPE_BUFFER, "a memory object in the list", &status);
        if (!buffer)
            return status;
        TRY(mem_check_use(queue, buffer));
        pattern_expose(buffer, buffer->bytes, buffer->size);
        memcpy(native->args + offset, &buffer->bytes, sizeof buffer->bytes);
        native->buffers[native->count] = object_hold(buffer);
    }
    return CL_SUCCESS;
}

cl_int mock_clEnqueueNativeKernel(struct queue *queue, native_kernel_fn function, void *args, size_t bytes,
                                  cl_uint count, const cl_mem *list, const void **places, struct order order)
{
    if (!function)
        return reject(CL_INVALID_VALUE, "user_func is NULL");
    if ((bytes == 0) != (args == NULL) || (count && !args) || (count == 0) != (list == NULL) ||
        (count == 0) != (places == NULL))
        return reject(CL_INVALID_VALUE, "the arguments, the memory objects and their sizes do not agree");
    if (!(device_number(queue->device, CL_DEVICE_EXECUTION_CAPABILITIES) & CL_EXEC_NATIVE_KERNEL))
        return reject(CL_INVALID_OPERATION, "this device has no native kernels");
    struct native native = {{.size = sizeof native, .run = run, .finish = finish},
                            function,
                            args ? malloc(bytes) : NULL,
                            calloc(count + 1UL, sizeof(void *)),
                            0};
    cl_int status = (args && !native.args) || !native.buffers ? reject_memory() : CL_SUCCESS;
    if (native.args)
        memcpy(native.args, args, bytes);
    if (status == CL_SUCCESS)
        status = take_buffers(&native, queue, args, bytes, count, list, places);
    if (status == CL_SUCCESS)
        return command_enqueue(queue, CL_COMMAND_NATIVE_KERNEL, order, false, &native.work);
    finish(&native.work);
    return status;
}
