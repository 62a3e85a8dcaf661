/* What kernels answer. */
#include "mock/kernel.h"

static cl_int answer(const struct kernel *kernel, cl_kernel_info name, struct info_query query)
{
    switch (name) {
    case CL_KERNEL_FUNCTION_NAME:
        return info_reply_text(query, kernel->signature->name);
    case CL_KERNEL_NUM_ARGS:
        return REPLY(query, cl_uint, (cl_uint)kernel->signature->param_count);
    case CL_KERNEL_REFERENCE_COUNT:
        return REPLY(query, cl_uint, kernel->object.references);
    case CL_KERNEL_CONTEXT:
        return REPLY(query, void *, object_handle(kernel->object.context));
    case CL_KERNEL_PROGRAM:
        return REPLY(query, void *, object_handle(kernel->program));
    case CL_KERNEL_ATTRIBUTES:
        return object_has_version(kernel, OPENCL(1, 2))
                   ? info_reply_text(query, kernel->program->origin == FROM_BINARY ? "" : kernel->signature->attributes)
                   : UNKNOWN_QUERY;
    default:
        return UNKNOWN_QUERY;
    }
}

cl_int mock_clGetKernelInfo(struct kernel *kernel, cl_kernel_info name, struct info_query query)
{
    return mock_finish_query(answer(kernel, name, query), name, query);
}

static cl_int answer_of_param(const struct param *param, cl_kernel_arg_info name, struct info_query query)
{
    switch (name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
        return REPLY(query, cl_kernel_arg_address_qualifier, param->address);
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
        return REPLY(query, cl_kernel_arg_access_qualifier, param->access);
    case CL_KERNEL_ARG_TYPE_NAME:
        return info_reply_text(query, param->type_name);
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
        return REPLY(query, cl_kernel_arg_type_qualifier, param->qualifiers);
    case CL_KERNEL_ARG_NAME:
        return info_reply_text(query, param->name);
    default:
        return UNKNOWN_QUERY;
    }
}

cl_int mock_clGetKernelArgInfo(struct kernel *kernel, cl_uint index, cl_kernel_arg_info name, struct info_query query)
{
    TRY(kernel_check_index(kernel, index));
    if (!kernel->signature->tells_params)
        return reject(CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "the program was built without -cl-kernel-arg-info");
    return mock_finish_query(answer_of_param(&kernel->signature->params[index], name, query), name, query);
}

cl_int kernel_get_param_info(cl_kernel handle, cl_uint index, cl_kernel_arg_info name, size_t capacity, void *value,
                             size_t *size_ret)
{
    lock_take(&mock_lock);
    const struct kernel *kernel = object_find(handle, API_TYPE_KERNEL);
    cl_int status = CL_INVALID_KERNEL;
    if (kernel && index < kernel->signature->param_count)
        status =
            answer_of_param(&kernel->signature->params[index], name, (struct info_query){capacity, value, size_ret});
    lock_give(&mock_lock);
    return status;
}

static cl_int take_device(struct kernel *kernel, struct device **device)
{
    if (!*device && kernel->program->build_count > 1)
        return reject(CL_INVALID_DEVICE, "device is NULL, but the kernel is for several");
    *device = *device ? *device : kernel->program->builds[0].device;
    return program_build_for(kernel->program, *device) ? CL_SUCCESS
                                                       : reject(CL_INVALID_DEVICE, "the kernel is not for this device");
}

static const struct signature *signature_on(const struct kernel *kernel, const struct device *device)
{
    const struct binary *binary = NULL;
    const struct signature *signature = kernel_on_device(kernel, device, &binary);
    return signature ? signature : kernel->signature;
}

static cl_int answer_of_group(const struct kernel *kernel, const struct device *device, cl_kernel_work_group_info name,
                              struct info_query query)
{
    const struct signature *signature = signature_on(kernel, device);
    size_t multiple = device_number(device, CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
    switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
        return REPLY(query, size_t, device->limits.kernel_group_size);
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
        return info_reply(query, signature->required_size, sizeof signature->required_size);
    case CL_KERNEL_LOCAL_MEM_SIZE:
        return REPLY(query, cl_ulong, kernel_local_bytes(kernel, signature, device->profile->reserved_local_bytes));
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
        return object_has_version(kernel, OPENCL(1, 1)) ? REPLY(query, size_t, word_max(multiple, 1)) : UNKNOWN_QUERY;
    case CL_KERNEL_PRIVATE_MEM_SIZE: /* only a real compiler knows */
        return object_has_version(kernel, OPENCL(1, 1)) ? REPLY(query, cl_ulong, 0) : UNKNOWN_QUERY;
    default:
        return UNKNOWN_QUERY;
    }
}

cl_int mock_clGetKernelWorkGroupInfo(struct kernel *kernel, struct device *device, cl_kernel_work_group_info name,
                                     struct info_query query)
{
    TRY(take_device(kernel, &device));
    return mock_finish_query(answer_of_group(kernel, device, name, query), name, query);
}

static cl_int answer_of_sub_group(const struct signature *signature, const struct device *device,
                                  cl_kernel_sub_group_info name, const size_t *input, size_t count,
                                  struct info_query query)
{
    size_t size = kernel_sub_group_size(signature, device);
    size_t most = word_min(device_number(device, CL_DEVICE_MAX_NUM_SUB_GROUPS),
                           word_max(device->limits.kernel_group_size / size, 1));
    size_t items = 1;
    if (name <= CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT
            ? name == CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT && count != 1
            : name >= CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE && (count < 1 || count > 3))
        return reject(CL_INVALID_VALUE, "input_value is NULL or has the wrong size");
    for (size_t i = 0; i < word_min(count, 3); i++)
        items *= input[i];
    bool fits = items >= 1 && items <= most && (!signature->sub_group_count || items == signature->sub_group_count);
    size_t local[3] = {fits ? items * size : 0, fits, fits};
    switch (name) {
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
        return REPLY(query, size_t, word_min(size, items));
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
        return REPLY(query, size_t, (items + size - 1) / size);
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
        return info_reply(query, local,
                          query.value ? word_min(word_max(query.capacity, sizeof *local), sizeof local) : sizeof local);
    case CL_KERNEL_MAX_NUM_SUB_GROUPS:
        return REPLY(query, size_t, most);
    case CL_KERNEL_COMPILE_NUM_SUB_GROUPS:
        return REPLY(query, size_t, signature->sub_group_count);
    default:
        return UNKNOWN_QUERY;
    }
}

cl_int mock_clGetKernelSubGroupInfo(struct kernel *kernel, struct device *device, cl_kernel_sub_group_info name,
                                    size_t input_size, const void *input, struct info_query query)
{
    TRY(take_device(kernel, &device));
    if (!device_number(device, CL_DEVICE_MAX_NUM_SUB_GROUPS))
        return reject(CL_INVALID_OPERATION, "this device has no sub-groups");
    size_t count = input && input_size % sizeof(size_t) == 0 ? input_size / sizeof(size_t) : 0;
    return mock_finish_query(answer_of_sub_group(signature_on(kernel, device), device, name, input, count, query), name,
                             query);
}
