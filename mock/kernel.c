#include "mock/kernel.h"

#include "base/suggestion.h"
#include "mock/mem.h"
#include "mock/svm.h"

const struct signature *kernel_on_device(const struct kernel *kernel, const struct device *device,
                                         const struct binary **binary)
{
    *binary = build_executable(program_build_for(kernel->program, device));
    if (!*binary)
        return NULL;
    bool is_own = (uintptr_t)kernel->signature - (uintptr_t)(*binary)->kernels <
                  (*binary)->kernel_count * sizeof *kernel->signature;
    return is_own ? kernel->signature : binary_find_kernel(*binary, kernel->signature->name);
}

size_t kernel_sub_group_size(const struct signature *signature, const struct device *device)
{
    size_t most = word_max(device_number(device, CL_DEVICE_MAX_NUM_SUB_GROUPS), 1);
    return signature->sub_group_size ? signature->sub_group_size : (device->limits.group_size - 1) / most + 1;
}

size_t kernel_local_bytes(const struct kernel *kernel, const struct signature *signature, size_t reserved_bytes)
{
    size_t bytes = signature->local_bytes + reserved_bytes;
    for (size_t i = 0; i < signature->param_count; i++) {
        size_t size = kernel->arguments[i].size;
        size_t padding = size && reserved_bytes ? -bytes & (word_max(signature->params[i].alignment, 1) - 1) : 0;
        if (__builtin_add_overflow(bytes, padding, &bytes) || __builtin_add_overflow(bytes, size, &bytes))
            return SIZE_MAX;
    }
    return bytes;
}

static bool are_alike(const struct signature *a, const struct signature *b)
{
    bool alike = b && a->param_count == b->param_count;
    for (size_t i = 0; alike && i < a->param_count; i++)
        alike = a->params[i].kind == b->params[i].kind && a->params[i].size == b->params[i].size;
    return alike;
}

static bool is_same_everywhere(const struct program *program, const struct signature *signature)
{
    bool is_same = true;
    for (size_t i = 0; is_same && program->build_count > 1 && i < program->build_count; i++) {
        const struct binary *binary = build_executable(&program->builds[i]);
        is_same = !binary || are_alike(signature, binary_find_kernel(binary, signature->name));
    }
    return is_same;
}

static void destroy(void *data)
{
    struct kernel *kernel = data;
    blob_free(&kernel->svm_pointers);
    kernel->program->kernel_count--;
    object_drop(kernel->program);
}

static struct kernel *make(struct program *program, const struct signature *signature)
{
    size_t value_bytes = 0;
    for (size_t i = 0; i < signature->param_count; i++)
        value_bytes += signature->params[i].size;
    struct kernel *kernel =
        object_new(sizeof *kernel + signature->param_count * sizeof *kernel->arguments + value_bytes, API_TYPE_KERNEL,
                   &program->object, destroy);
    if (!kernel)
        return NULL;
    kernel->program = object_hold(program);
    kernel->signature = signature;
    program->kernel_count++;
    for (size_t i = 0; i < signature->param_count; i++) {
        kernel->arguments[i].value = (uint8_t *)&kernel->arguments[signature->param_count] + kernel->value_bytes;
        kernel->value_bytes += signature->params[i].size;
    }
    return kernel;
}

static cl_int take_executable(const struct program *program, const struct binary **binary)
{
    *binary = program_executable(program);
    for (size_t i = 0; i < program->build_count; i++)
        if (program->builds[i].status == CL_BUILD_IN_PROGRESS)
            *binary = NULL;
    return *binary ? CL_SUCCESS
                   : reject(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built into an executable");
}

cl_int mock_clCreateKernel(struct program *program, const char *name, cl_kernel *result)
{
    const struct binary *binary = NULL;
    TRY(take_executable(program, &binary));
    if (!name)
        return reject(CL_INVALID_VALUE, "kernel_name is NULL");
    const struct signature *signature = binary_find_kernel(binary, name);
    if (!signature) {
        struct suggestion suggestion = {.typed = name};
        for (size_t i = 0; i < binary->kernel_count; i++)
            suggestion_consider(&suggestion, binary->kernels[i].name);
        return reject(CL_INVALID_KERNEL_NAME, "the program has no kernel '%s'%s", name, suggestion.text);
    }
    if (!is_same_everywhere(program, signature))
        return reject(CL_INVALID_KERNEL_DEFINITION, "the kernel '%s' differs between the program's devices", name);
    *result = object_handle(make(program, signature));
    return *result ? CL_SUCCESS : reject_memory();
}

cl_int mock_clCreateKernelsInProgram(struct program *program, cl_uint capacity, cl_kernel *list, cl_uint *count_ret)
{
    const struct binary *binary = NULL;
    TRY(take_executable(program, &binary));
    size_t count = 0;
    for (size_t i = 0; i < binary->kernel_count; i++)
        count += is_same_everywhere(program, &binary->kernels[i]);
    if (list && capacity < count)
        return reject(CL_INVALID_VALUE, "the program has %zu kernels, but there is room for %u", count, capacity);
    for (size_t i = 0, made = 0; list && i < binary->kernel_count; i++) {
        if (!is_same_everywhere(program, &binary->kernels[i]) ||
            (list[made++] = object_handle(make(program, &binary->kernels[i]))))
            continue;
        while (made-- > 0)
            object_drop(object_find(list[made], API_TYPE_KERNEL));
        return reject_memory();
    }
    if (count_ret)
        *count_ret = (cl_uint)count;
    return CL_SUCCESS;
}

cl_int mock_clCloneKernel(struct kernel *original, cl_kernel *result)
{
    struct kernel *clone = make(original->program, original->signature);
    if (!clone)
        return reject_memory();
    for (size_t i = 0; i < clone->signature->param_count; i++) {
        uint8_t *value =
            memcpy(clone->arguments[i].value, original->arguments[i].value, clone->signature->params[i].size);
        clone->arguments[i] = original->arguments[i];
        clone->arguments[i].value = value;
    }
    blob_add(&clone->svm_pointers, original->svm_pointers.bytes, original->svm_pointers.size);
    if (clone->svm_pointers.failed) {
        object_drop(clone);
        return reject_memory();
    }
    *result = object_handle(clone);
    return CL_SUCCESS;
}

cl_int mock_clRetainKernel(struct kernel *kernel)
{
    return object_retain(kernel);
}

cl_int mock_clReleaseKernel(struct kernel *kernel)
{
    return object_release(kernel);
}

cl_int kernel_check_index(const struct kernel *kernel, cl_uint index)
{
    if (LIKELY(index < kernel->signature->param_count))
        return CL_SUCCESS;
    return reject(CL_INVALID_ARG_INDEX, "there is no argument %u: the kernel '%s' has %zu", index,
                  kernel->signature->name, kernel->signature->param_count);
}

static cl_int check_image(const struct param *param, const struct mem *image)
{
    if (image->type != param->image_type)
        return reject(CL_INVALID_MEM_OBJECT, "'%s' is of the type %s, and the image is not", param->name,
                      param->type_name);
    if ((strcmp(param->type_name, "image2d_depth_t") == 0 || strcmp(param->type_name, "image2d_array_depth_t") == 0) &&
        image->image.format.image_channel_order != CL_DEPTH)
        return reject(CL_INVALID_MEM_OBJECT, "'%s' is of the type %s, and the image's order is not CL_DEPTH",
                      param->name, param->type_name);
    if ((param->access != CL_KERNEL_ARG_ACCESS_WRITE_ONLY && image->flags & CL_MEM_WRITE_ONLY) ||
        (param->access != CL_KERNEL_ARG_ACCESS_READ_ONLY && image->flags & CL_MEM_READ_ONLY))
        return reject(CL_INVALID_ARG_VALUE, "the image's flags do not allow the access that '%s' has", param->name);
    return CL_SUCCESS;
}

static cl_int check_bound(const struct kernel *kernel, const struct param *param, size_t size)
{
    if (LIKELY(!param->size_bound) || size < param->size_bound || !object_has_version(kernel, OPENCL(2, 2)))
        return CL_SUCCESS;
    return reject(CL_MAX_SIZE_RESTRICTION_EXCEEDED, "%zu bytes are over the MaxByteOffset of '%s', which is %zu", size,
                  param->name, param->size_bound - 1);
}

static cl_int check_object(const struct kernel *kernel, const struct param *param, const void *handle)
{
    static const enum api_type_id types[] = {[PARAM_BUFFER] = API_TYPE_BUFFER,
                                             [PARAM_IMAGE] = API_TYPE_IMAGE,
                                             [PARAM_SAMPLER] = API_TYPE_SAMPLER,
                                             [PARAM_PIPE] = API_TYPE_PIPE};
    if (param->kind == PARAM_QUEUE)
        return reject(CL_INVALID_DEVICE_QUEUE, "the mock has no queues on the device");
    if (!handle && param->kind == PARAM_BUFFER)
        return CL_SUCCESS;
    cl_int status = CL_SUCCESS;
    const struct object *object = object_cast(handle, types[param->kind], param->name, &status);
    if (!object)
        return status;
    if (object->context != kernel->object.context)
        return reject(CL_INVALID_CONTEXT, "%s belongs to another context", param->name);
    if (param->kind == PARAM_BUFFER)
        return check_bound(kernel, param, ((const struct mem *)object)->size);
    return param->kind == PARAM_IMAGE ? check_image(param, (const struct mem *)object) : CL_SUCCESS;
}

cl_int mock_clSetKernelArg(struct kernel *kernel, cl_uint index, size_t size, const void *value)
{
    TRY(kernel_check_index(kernel, index));
    const struct param *param = &kernel->signature->params[index];
    struct argument *argument = &kernel->arguments[index];
    if (param->kind == PARAM_LOCAL) {
        if (value)
            return reject(CL_INVALID_ARG_VALUE, "'%s' is in local memory, so arg_value must be NULL", param->name);
        if (size == 0 && !object_has_version(kernel, OPENCL(3, 1)))
            return reject(CL_INVALID_ARG_SIZE, "'%s' is in local memory, and its size is 0", param->name);
        TRY(check_bound(kernel, param, size));
        argument->size = size;
    } else {
        size_t wanted = param->kind == PARAM_VALUE ? param->size : sizeof(void *);
        if (!value && param->kind != PARAM_BUFFER && (param->kind == PARAM_VALUE || size != wanted))
            return reject(CL_INVALID_ARG_VALUE, "arg_value is NULL, but '%s' is not in local memory", param->name);
        if (size != wanted)
            return reject(CL_INVALID_ARG_SIZE, "'%s %s' takes %zu bytes, not %zu", param->type_name, param->name,
                          wanted, size);
        const void *handle = param->kind != PARAM_VALUE && value ? word_pointer(word_at(value, 0)) : NULL;
        if (param->kind == PARAM_VALUE)
            memcpy(argument->value, value, size);
        else
            TRY(check_object(kernel, param, handle));
        argument->pointer = handle;
    }
    argument->is_set = true;
    argument->is_svm = false;
    return CL_SUCCESS;
}

cl_int mock_clSetKernelArgSVMPointer(struct kernel *kernel, cl_uint index, const void *address)
{
    TRY(svm_check_pointer(kernel->object.context, NULL, CL_INVALID_ARG_VALUE));
    TRY(kernel_check_index(kernel, index));
    const struct param *param = &kernel->signature->params[index];
    if (param->kind != PARAM_BUFFER)
        return reject(CL_INVALID_ARG_VALUE, "'%s' is not a pointer to global or constant memory", param->name);
    TRY(svm_check_pointer(kernel->object.context, address, CL_INVALID_ARG_VALUE));
    /* Drivers take it, and the kernel may well work. */
    if (mock_settings.strict && param->alignment && (uintptr_t)address % param->alignment)
        return reject(CL_INVALID_ARG_VALUE, "the address is not aligned to the %zu bytes of '%s %s'", param->alignment,
                      param->type_name, param->name);
    kernel->arguments[index] = (struct argument){true, true, 0, address, kernel->arguments[index].value};
    return CL_SUCCESS;
}

/* Kernels reach all of the mock's SVM. Only recorded results need to know which. */
cl_int mock_clSetKernelExecInfo(struct kernel *kernel, cl_kernel_exec_info name, size_t size, const void *value)
{
    const struct context *context = kernel->object.context;
    TRY(svm_check_pointer(context, NULL, CL_INVALID_VALUE));
    if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS && size % sizeof(void *) == 0 && (value || size == 0)) {
        for (size_t i = 0; i < size / sizeof(void *); i++)
            TRY(svm_check_pointer(context, word_pointer(word_at(value, i)), CL_INVALID_VALUE));
        blob_free(&kernel->svm_pointers);
        blob_add(&kernel->svm_pointers, value, size);
        return kernel->svm_pointers.failed ? reject_memory() : CL_SUCCESS;
    }
    if (name != CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM || size != sizeof(cl_bool) || !value)
        return reject(CL_INVALID_VALUE, "0x%X is not execution information, or does not take that value of %zu bytes",
                      name, size);
    if (word_load(value, size) && !(context_any(context, CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM))
        return reject(CL_INVALID_OPERATION, "this device has no system SVM");
    return CL_SUCCESS;
}
