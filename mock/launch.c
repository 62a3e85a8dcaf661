/* Holds a launch to the device's limits, and passes it to whatever carries it out. */
#include "mock/kernel.h"
#include "mock/pattern.h"
#include "mock/recorded/recorded.h"
#include "mock/reference.h"
#include "mock/stub_launch.h"
#include "mock/svm.h"

enum { CHOSEN_GROUP_SIZE = 256 };

static cl_int take_global_range(struct launch_range *range, const struct queue *queue, cl_uint dimensions,
                                const size_t *offset, const size_t *global)
{
    const struct launch_limits *limits = &queue->device->limits;
    *range = (struct launch_range){dimensions, {0, 0, 0}, {1, 1, 1}, {1, 1, 1}};
    if (dimensions < 1 || dimensions > limits->dimensions)
        return reject(CL_INVALID_WORK_DIMENSION, "%u dimensions are not between 1 and this device's %zu", dimensions,
                      limits->dimensions);
    if (offset && !object_has_version(queue, OPENCL(1, 1)))
        return reject(CL_INVALID_GLOBAL_OFFSET, "OpenCL 1.0 has no global offsets");
    for (size_t i = 0; i < dimensions; i++) {
        range->global[i] = global ? global[i] : 0;
        range->offset[i] = offset ? offset[i] : 0;
        if (range->global[i] == 0 && !object_has_version(queue, OPENCL(2, 1)))
            return reject(CL_INVALID_GLOBAL_WORK_SIZE, "an empty launch needs OpenCL 2.1");
        if (range->global[i] > limits->largest_size)
            return reject(CL_INVALID_GLOBAL_WORK_SIZE, "global size %zu is over what this device's size_t holds",
                          range->global[i]);
        if (range->offset[i] > limits->largest_size - range->global[i])
            return reject(CL_INVALID_GLOBAL_OFFSET,
                          "offset %zu and global size %zu together are over what this device's size_t holds",
                          range->offset[i], range->global[i]);
    }
    return CL_SUCCESS;
}

/* The largest size that divides the range, from the first dimension on. */
static void choose_local_range(struct launch_range *range, const struct device *device,
                               const struct signature *signature)
{
    const struct launch_limits *limits = &device->limits;
    size_t room = word_min(limits->kernel_group_size, CHOSEN_GROUP_SIZE);
    if (UNLIKELY(signature->sub_group_count))
        room = word_min(limits->group_size, signature->sub_group_count * kernel_sub_group_size(signature, device));
    for (size_t i = 0; i < range->dimensions; i++) {
        size_t size = word_max(word_min(word_min(room, limits->item_sizes[i]), range->global[i]), 1);
        while (size != range->global[i] && range->global[i] % size)
            size--;
        range->local[i] = size;
        if (i + 1 < range->dimensions) /* a division is slow */
            room /= size;
    }
}

static cl_int check_sub_groups(const struct launch_range *range, const struct device *device,
                               const struct signature *signature)
{
    size_t items = range->local[0] * range->local[1] * range->local[2];
    size_t count = (items - 1) / kernel_sub_group_size(signature, device) + 1;
    if (count != signature->sub_group_count)
        return reject(CL_INVALID_WORK_GROUP_SIZE, "local size %zu gives %zu sub-groups, and the kernel requires %zu",
                      items, count, signature->sub_group_count);
    return CL_SUCCESS;
}

static cl_int take_local_range(struct launch_range *range, const struct queue *queue, const struct signature *signature,
                               const size_t *local)
{
    const struct launch_limits *limits = &queue->device->limits;
    const size_t *required = signature->required_size;
    if (!local && required[0] && !object_has_version(queue, OPENCL(2, 0)))
        return reject(CL_INVALID_WORK_GROUP_SIZE,
                      "before OpenCL 2.0, a kernel with reqd_work_group_size needs a local size");
    if (!local && queue->device->profile->needs_local_size)
        return reject(CL_INVALID_WORK_GROUP_SIZE,
                      "on this device, a kernel with reqd_work_group_size needs a local size");
    local = local ? local : required;
    size_t items = 1;
    for (size_t i = 0; i < 3; i++) {
        size_t size = range->local[i] = i < range->dimensions ? local[i] : 1;
        if (required[0] && size != required[i])
            return reject(CL_INVALID_WORK_GROUP_SIZE,
                          "local size %zu in dimension %zu is not the %zu of reqd_work_group_size", size, i,
                          required[i]);
        if (__builtin_mul_overflow(items, size, &items))
            items = SIZE_MAX;
    }
    if (items == 0)
        return reject(CL_INVALID_WORK_GROUP_SIZE, "a local size is 0");
    if (items > limits->group_size)
        return reject(CL_INVALID_WORK_GROUP_SIZE, "local size %zu is over this device's %zu", items,
                      limits->group_size);
    /* NVIDIA's driver launches larger groups than it tells of, if the kernel's registers allow. */
    if (UNLIKELY(items > limits->kernel_group_size) && mock_settings.strict && !required[0])
        return reject(CL_INVALID_WORK_GROUP_SIZE,
                      "local size %zu is over the kernel's CL_KERNEL_WORK_GROUP_SIZE of %zu", items,
                      limits->kernel_group_size);
    for (size_t i = 0; i < range->dimensions; i++) {
        if (local[i] > limits->item_sizes[i])
            return reject(CL_INVALID_WORK_ITEM_SIZE, "local size %zu in dimension %zu is over this device's %zu",
                          local[i], i, limits->item_sizes[i]);
        if (range->global[i] % local[i] && !signature->may_be_uneven)
            return reject(CL_INVALID_WORK_GROUP_SIZE, "local size %zu does not divide global size %zu in dimension %zu",
                          local[i], range->global[i], i);
    }
    return CL_SUCCESS;
}

/* How many arguments there are of the kinds that a device limits. */
struct tally {
    size_t pointers, locals, constants, read_images, write_images, read_write_images, samplers, pipes;
};

static cl_int check_argument(const struct queue *queue, const struct kernel *kernel, size_t index, struct tally *tally)
{
    const struct param *param = &kernel->signature->params[index];
    const struct argument *argument = &kernel->arguments[index];
    if (!argument->is_set)
        return reject(CL_INVALID_KERNEL_ARGS, "argument %zu, '%s', has not been set", index, param->name);
    tally->pointers += param->kind != PARAM_VALUE && param->kind != PARAM_SAMPLER;
    tally->locals += param->kind == PARAM_LOCAL;
    tally->constants += param->address == CL_KERNEL_ARG_ADDRESS_CONSTANT;
    if (!argument->pointer)
        return CL_SUCCESS;
    /* With one device, setting the argument has checked it. */
    if (argument->is_svm)
        return queue->object.context->device_count > 1
                   ? svm_check_argument(queue->object.context, queue->device, argument->pointer)
                   : CL_SUCCESS;
    const struct mem *mem =
        object_find(argument->pointer, param->kind == PARAM_SAMPLER ? API_TYPE_SAMPLER : API_TYPE_MEM);
    if (!mem)
        return reject(CL_INVALID_KERNEL_ARGS, "argument %zu, '%s', has been released since it was set", index,
                      param->name);
    if (param->kind == PARAM_SAMPLER) {
        tally->samplers++;
        return CL_SUCCESS;
    }
    tally->pipes += param->kind == PARAM_PIPE;
    if (param->kind == PARAM_IMAGE)
        ++*(param->access == CL_KERNEL_ARG_ACCESS_READ_ONLY    ? &tally->read_images
            : param->access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY ? &tally->write_images
                                                               : &tally->read_write_images);
    size_t most = queue->device->limits.constant_bytes;
    if (param->address == CL_KERNEL_ARG_ADDRESS_CONSTANT && mem->size > most)
        return reject(CL_OUT_OF_RESOURCES, "'%s' has %zu bytes of constant memory, over this device's %zu", param->name,
                      mem->size, most);
    return mem_check_use(queue, mem);
}

static cl_int check_count(size_t count, size_t most, const char *what)
{
    return LIKELY(count <= most) ? CL_SUCCESS
                                 : reject(CL_OUT_OF_RESOURCES, "%zu %s are over this device's %zu", count, what, most);
}

static cl_int check_arguments(const struct queue *queue, const struct kernel *kernel, const struct signature *signature)
{
    const struct launch_limits *limits = &queue->device->limits;
    struct tally tally = {0};
    for (size_t i = 0; i < signature->param_count; i++)
        TRY(check_argument(queue, kernel, i, &tally));
    /* NVIDIA's driver holds its own bytes against a kernel only if that has local arguments. */
    size_t reserved_bytes = tally.locals ? queue->device->profile->reserved_local_bytes : 0;
    TRY(check_count(kernel_local_bytes(kernel, signature, reserved_bytes), limits->local_bytes,
                    "bytes of local memory"));
    size_t bytes = kernel->value_bytes + tally.pointers * limits->pointer_bytes + tally.samplers * sizeof(cl_uint);
    TRY(check_count(bytes, limits->argument_bytes, "bytes of arguments"));
    TRY(check_count(tally.constants, limits->constant_args, "constant arguments"));
    TRY(check_count(tally.read_images, limits->read_images, "images to read"));
    TRY(check_count(tally.write_images, limits->write_images, "images to write"));
    if (tally.read_write_images)
        TRY(check_count(tally.read_write_images + tally.write_images,
                        device_number(queue->device, CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS),
                        "images to write, or to read and write,"));
    if (tally.pipes)
        TRY(check_count(tally.pipes, device_number(queue->device, CL_DEVICE_MAX_PIPE_ARGS), "pipes"));
    /* The specification's numbers, to which drivers do not hold a kernel. */
    if (UNLIKELY(mock_settings.strict))
        TRY(check_count(signature->param_count, limits->argument_bytes == 1024 ? 128 : 255, "arguments"));
    return check_count(tally.samplers, limits->samplers, "samplers");
}

static cl_int take_kernel(const struct queue *queue, const struct kernel *kernel, const struct binary **binary,
                          const struct signature **signature)
{
    TRY(object_check_context(queue, kernel));
    if (!(*signature = kernel_on_device(kernel, queue->device, binary)))
        return reject(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built for the queue's device");
    return check_arguments(queue, kernel, *signature);
}

static cl_int enqueue(struct queue *queue, cl_command_type type, struct kernel *kernel, cl_uint dimensions,
                      const size_t *offset, const size_t *global, const size_t *local, struct order order)
{
    const struct binary *binary = NULL;
    const struct signature *signature = NULL;
    TRY(take_kernel(queue, kernel, &binary, &signature));
    struct launch_range range;
    bool has_local = local || signature->required_size[0];
    TRY(take_global_range(&range, queue, dimensions, offset, global));
    TRY(has_local ? take_local_range(&range, queue, signature, local) : CL_SUCCESS);

    size_t items = range.global[0] * range.global[1] * range.global[2];
    struct work nothing = {.size = sizeof nothing, .duration_ns = items / 8};
    if (!range.global[0] || !range.global[1] || !range.global[2])
        return command_enqueue(queue, type, order, false, &nothing);
    if (UNLIKELY(signature->sub_group_count)) {
        if (!has_local)
            choose_local_range(&range, queue->device, signature);
        TRY(check_sub_groups(&range, queue->device, signature));
    }
    const struct stub *stub = stubs_find(kernel);
    if (!stub && mock_settings.kernels.skips)
        return command_enqueue(queue, type, order, false, &nothing);
    if (UNLIKELY(pattern_pending_count))
        pattern_expose_arguments(kernel);
    if (!stub && recorded_is_on) {
        if (!has_local)
            memset(range.local, 0, sizeof range.local);
        return recorded_enqueue(queue, type, order, kernel, binary, &range, nothing.duration_ns);
    }
    if (!has_local)
        choose_local_range(&range, queue->device, signature);
    if (stub)
        return stub_enqueue(queue, type, order, kernel, stub, &range, nothing.duration_ns);
    return reference_enqueue(queue, type, order, kernel, binary, &range, nothing.duration_ns);
}

cl_int mock_clEnqueueNDRangeKernel(struct queue *queue, struct kernel *kernel, cl_uint dimensions, const size_t *offset,
                                   const size_t *global, const size_t *local, struct order order)
{
    return enqueue(queue, CL_COMMAND_NDRANGE_KERNEL, kernel, dimensions, offset, global, local, order);
}

cl_int mock_clEnqueueTask(struct queue *queue, struct kernel *kernel, struct order order)
{
    static const size_t one = 1;
    return enqueue(queue, CL_COMMAND_TASK, kernel, 1, NULL, &one, &one, order);
}

cl_int mock_clGetKernelSuggestedLocalWorkSize(struct queue *queue, struct kernel *kernel, cl_uint dimensions,
                                              const size_t *offset, const size_t *global, size_t *local)
{
    const struct binary *binary = NULL;
    const struct signature *signature = NULL;
    struct launch_range range;
    TRY(take_kernel(queue, kernel, &binary, &signature));
    TRY(take_global_range(&range, queue, dimensions, offset, global));
    if (!range.global[0] || !range.global[1] || !range.global[2])
        return reject(CL_INVALID_GLOBAL_WORK_SIZE, "the range is NULL or empty");
    if (!local)
        return reject(CL_INVALID_VALUE, "suggested_local_work_size is NULL");
    choose_local_range(&range, queue->device, signature);
    memcpy(local, signature->required_size[0] ? signature->required_size : range.local, dimensions * sizeof *local);
    return CL_SUCCESS;
}
