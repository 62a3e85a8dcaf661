/* What readers need to know about objects, and programs seldom ask. */
#include "tracer/hooks/hooks.h"

#include "tracer/probe.h"
#include "tracer/tracer.h"

static bool forward_and_keep(struct call *call)
{
    call_forward(call);
    return call->level && call->status == CL_SUCCESS;
}

static void add_facts(struct call *call, enum api_function_id function, uint64_t handle, const cl_uint *keys)
{
    for (; *keys; keys++)
        probe_add_fact(call, (struct question){function, handle, 0, *keys});
}

void facts_describe_device(struct call *call, cl_device_id device)
{
    add_facts(call, API_clGetDeviceInfo, (uintptr_t)device,
              (cl_uint[]){CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION, 0});
}

/* clGetKernelArgInfo came with OpenCL 1.2, and a loader would jump past the end of an older table. */
static bool knows_arguments(const struct call *call, uint64_t kernel)
{
    uint64_t context = probe_number(call, (struct question){API_clGetKernelInfo, kernel, 0, CL_KERNEL_CONTEXT});
    uint64_t device =
        context ? probe_number(call, (struct question){API_clGetContextInfo, context, 0, CL_CONTEXT_DEVICES}) : 0;
    return probe_device_version(call, device) >= OPENCL(1, 2);
}

/* Returns false if the driver does not tell, as for a program that was built without this information. */
static bool describe_params(struct call *call, uint64_t kernel, uint64_t count)
{
    static const cl_uint keys[] = {CL_KERNEL_ARG_TYPE_NAME, CL_KERNEL_ARG_NAME, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                                   CL_KERNEL_ARG_ACCESS_QUALIFIER, CL_KERNEL_ARG_TYPE_QUALIFIER};
    for (uint64_t index = 0; index < count; index++)
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            if (!probe_add_fact(call, (struct question){API_clGetKernelArgInfo, kernel, index, keys[i]}) && i == 0)
                return false;
    return true;
}

/* Has only the one function. */
static union api_dispatch frank_mock;

void tracer_ask_params(void *function)
{
    frank_mock.slots[API_SLOT(clGetKernelArgInfo)] = function;
}

static void describe_kernel(struct call *call, uint64_t kernel)
{
    add_facts(call, API_clGetKernelInfo, kernel, (cl_uint[]){CL_KERNEL_FUNCTION_NAME, CL_KERNEL_NUM_ARGS, 0});
    uint64_t count = probe_number(call, (struct question){API_clGetKernelInfo, kernel, 0, CL_KERNEL_NUM_ARGS});
    const struct binding *binding = call->binding;
    call->binding = &(struct binding){binding->target, &frank_mock};
    bool is_described = recording.listens && describe_params(call, kernel, count);
    call->binding = binding;
    if (!is_described && knows_arguments(call, kernel))
        describe_params(call, kernel, count);
}

void hook_describe_kernel(struct call *call)
{
    if (forward_and_keep(call) && call->result)
        describe_kernel(call, call->result);
}

void hook_describe_kernels(struct call *call)
{
    enum { CAPACITY = 1, KERNELS, COUNT };
    if (!forward_and_keep(call) || !call->args[KERNELS])
        return;
    uint64_t count = word_min(call->args[CAPACITY], word_load(word_pointer(call->sent[COUNT]), sizeof(cl_uint)));
    for (uint64_t i = 0; i < count; i++)
        describe_kernel(call, word_at(call_pointer(call, KERNELS), i));
}

void hook_describe_mem(struct call *call)
{
    if (!forward_and_keep(call) || !call->result)
        return;
    add_facts(call, API_clGetMemObjectInfo, call->result, (cl_uint[]){CL_MEM_SIZE, CL_MEM_ASSOCIATED_MEMOBJECT, 0});
    if (call->function->fields[call->function->returned].type == &api_types[API_TYPE_IMAGE])
        add_facts(call, API_clGetImageInfo, call->result, (cl_uint[]){CL_IMAGE_FORMAT, CL_IMAGE_ELEMENT_SIZE, 0});
}

static void add_build_logs(struct call *call, uint64_t program)
{
    struct blob devices = {0};
    probe_ask(call, (struct question){API_clGetProgramInfo, program, 0, CL_PROGRAM_DEVICES}, &devices);
    for (size_t i = 0; i < devices.size / sizeof(void *); i++)
        probe_add_fact(call, (struct question){API_clGetProgramBuildInfo, program, word_at(devices.bytes, i),
                                               CL_PROGRAM_BUILD_LOG});
    blob_free(&devices);
}

static bool compiler_ran(cl_int status)
{
    return status == CL_SUCCESS || status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE ||
           status == CL_LINK_PROGRAM_FAILURE || status == CL_INVALID_BUILD_OPTIONS ||
           status == CL_INVALID_COMPILER_OPTIONS || status == CL_INVALID_LINKER_OPTIONS;
}

void hook_build_log(struct call *call)
{
    const struct api_function *function = call->function;
    /* A callback may release the program, so it gets the log first, and the call that gave it gets none. */
    if (function->is_callback && call->level && call->args[0])
        add_build_logs(call, call->args[0]);
    call_forward(call);
    if (function->is_callback || !call->level || call->args[api_find_param(function, API_TYPE_BUILD_CALLBACK)])
        return;
    uint64_t program = function->returned >= 0 ? call->result : call->args[0];
    if (program && compiler_ran(call->status))
        add_build_logs(call, program);
}

/* A colour has four components, except that of a depth image. */
void hook_fill_color(struct call *call)
{
    if (!forward_and_keep(call))
        return;
    int8_t image = call->function->image;
    uint64_t format = probe_number(call, (struct question){API_clGetImageInfo, call->args[image], 0, CL_IMAGE_FORMAT});
    size_t bytes = (cl_channel_order)format == CL_DEPTH ? sizeof(cl_float) : sizeof(cl_float4);
    struct trace_value color = guest_memory(&call->guest, call->args[image + 1], bytes);
    if (color.bytes)
        blob_add(&call->hooked, color.bytes, color.word);
}
