/* Programs that count on their driver: its limits, its answers, its forgiveness, or that nothing fails. */
#include "pitfalls.h"

static cl_ulong ask(cl_device_info key)
{
    cl_ulong answer = 0;
    OK(clGetDeviceInfo(rig.device, key, sizeof answer, &answer, NULL));
    return answer;
}

static cl_mem new_zeros(size_t bytes)
{
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(rig.context, 0, bytes, NULL, &status);
    OK(status);
    OK(clEnqueueFillBuffer(rig.queue, buffer, "", 1, 0, bytes, NO_EVENTS));
    return buffer;
}

static cl_mem new_part(cl_mem whole, size_t origin)
{
    cl_int status = CL_SUCCESS;
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){origin, 4}, &status);
    OK(status);
    return part;
}

/* Runs the kernel `k`, whose second argument is given, and which sets the first value of its first to 1. */
static void run_once(const char *source, size_t size, const void *value)
{
    cl_program program = rig_build(source, NULL);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &rig.buffer));
    OK(clSetKernelArg(kernel, 1, size, value));
    OK(clEnqueueTask(rig.queue, kernel, NO_EVENTS));
    CHECK(first_value(rig.queue, rig.buffer) == 1);
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
}

static void leaked_event(void)
{
    cl_event event = NULL;
    OK(rig_launch(rig.queue, NULL, &event));
    OK(clWaitForEvents(1, &event));
    if (is_fixed())
        OK(clReleaseEvent(event));
    release_rig();
}

/* The sub-buffers keep it alive. */
static void released_twice(void)
{
    cl_mem whole = new_zeros(4);
    cl_mem parts[] = {new_part(whole, 0), new_part(whole, 0)};
    OK(clFinish(rig.queue));
    OK(clReleaseMemObject(whole));
    clReleaseMemObject(is_fixed() ? parts[0] : whole);
    OK(clReleaseMemObject(parts[1]));
    release_rig();
}

static void used_after_release(void)
{
    cl_mem whole = new_zeros(4);
    cl_mem part = new_part(whole, 0);
    OK(clReleaseMemObject(whole));
    CHECK(first_value(rig.queue, is_fixed() ? part : whole) == 0);
    OK(clReleaseMemObject(part));
    release_rig();
}

static void large_group(void)
{
    size_t global = 2048;
    size_t local = global;
    while (is_fixed() && local > ask(CL_DEVICE_MAX_WORK_GROUP_SIZE))
        local /= 2;
    cl_mem buffer = new_zeros(global * sizeof(cl_int));
    OK(clSetKernelArg(rig.add, 0, sizeof(cl_mem), &buffer));
    OK(clEnqueueNDRangeKernel(rig.queue, rig.add, 1, NULL, &global, &local, NO_EVENTS));
    CHECK(first_value(rig.queue, buffer) == 1);
    OK(clReleaseMemObject(buffer));
    release_rig();
}

static size_t within(size_t wanted, cl_device_info limit)
{
    return is_fixed() && wanted > ask(limit) ? ask(limit) : wanted;
}

static void large_allocation(void)
{
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(rig.context, 0, within(40 << 20, CL_DEVICE_MAX_MEM_ALLOC_SIZE), NULL, &status);
    OK(status);
    OK(clReleaseMemObject(buffer));
    release_rig();
}

static void large_local_memory(void)
{
    run_once("kernel void k(global int *out, local int *room) { *room = 1; *out = *room; }",
             within(96 << 10, CL_DEVICE_LOCAL_MEM_SIZE), NULL);
    release_rig();
}

static void large_constant_memory(void)
{
    cl_mem table = new_zeros(within(96 << 10, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE));
    run_once("kernel void k(global int *out, constant int *table) { *out = *table + 1; }", sizeof(cl_mem), &table);
    OK(clReleaseMemObject(table));
    release_rig();
}

static void ignored_error(void)
{
    if (rig_launch(rig.queue, NULL, NULL) != CL_SUCCESS && is_fixed())
        OK(rig_launch(rig.queue, NULL, NULL));
    CHECK(first_value(rig.queue, rig.buffer) == 1);
    release_rig();
}

/* The bug checks only the creation. The twin falls back on the buffer that it has. */
static void allocation_fails_at_first_use(void)
{
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(rig.context, 0, RIG_BYTES, NULL, &status);
    OK(status);
    status = clEnqueueWriteBuffer(rig.queue, buffer, CL_TRUE, 0, sizeof(cl_int), &(cl_int){0}, NO_EVENTS);
    CHECK(first_value(rig.queue, status != CL_SUCCESS && is_fixed() ? rig.buffer : buffer) == 0);
    OK(clReleaseMemObject(buffer));
    release_rig();
}

static void platform_without_devices(void)
{
    cl_platform_id platforms[8];
    cl_uint count = 0;
    OK(clGetPlatformIDs(8, platforms, &count));
    for (cl_uint i = 0; i < count; i++) {
        cl_int status = clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 0, NULL, &(cl_uint){0});
        CHECK(status == CL_SUCCESS || (status == CL_DEVICE_NOT_FOUND && is_fixed()));
    }
    release_rig();
}

static void fixed_string_buffer(void)
{
    size_t size = 4096;
    if (is_fixed())
        OK(clGetDeviceInfo(rig.device, CL_DEVICE_EXTENSIONS, 0, NULL, &size));
    char *extensions = malloc(size);
    OK(clGetDeviceInfo(rig.device, CL_DEVICE_EXTENSIONS, size, extensions, NULL));
    CHECK(strstr(extensions, "cl_khr_byte_addressable_store") != NULL);
    free(extensions);
    release_rig();
}

/* So large that it comes fresh from the operating system. */
static void assumed_zero(void)
{
    size_t bytes = 64 << 20;
    cl_int value = 1;
    cl_mem buffer = is_fixed() ? new_zeros(bytes) : clCreateBuffer(rig.context, 0, bytes, NULL, NULL);
    OK(clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, bytes / 2, sizeof value, &value, NO_EVENTS));
    CHECK(value == 0);
    OK(clReleaseMemObject(buffer));
    release_rig();
}

static void misaligned_sub_buffer(void)
{
    cl_mem whole = new_zeros(4096);
    cl_mem part = new_part(whole, is_fixed() ? ask(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8 : 128);
    CHECK(first_value(rig.queue, part) == 0);
    OK(clReleaseMemObject(part));
    OK(clReleaseMemObject(whole));
    release_rig();
}

static void argument_size(void)
{
    struct {
        cl_int count, flags;
    } options = {1, 0};
    struct {
        size_t count, flags;
    } wide_options = {1, 0};
    const char *source = "typedef struct { int count, flags; } options;"
                         "kernel void k(global int *out, options o) { *out = o.count; }";
    if (is_fixed())
        run_once(source, sizeof options, &options);
    else
        run_once(source, sizeof wide_options, &wide_options);
    release_rig();
}

static void event_of_failed_enqueue(void)
{
    cl_event event = NULL;
    if (rig_launch(rig.queue, NULL, &event) == CL_SUCCESS || !is_fixed()) {
        OK(clWaitForEvents(1, &event));
        OK(clReleaseEvent(event));
    }
    release_rig();
}

const struct scenario scenarios[] = {
    {"leaked_event", leaked_event},
    {"released_twice", released_twice},
    {"used_after_release", used_after_release},
    {"large_group", large_group},
    {"large_allocation", large_allocation},
    {"large_local_memory", large_local_memory},
    {"large_constant_memory", large_constant_memory},
    {"ignored_error", ignored_error},
    {"allocation_fails_at_first_use", allocation_fails_at_first_use},
    {"platform_without_devices", platform_without_devices},
    {"fixed_string_buffer", fixed_string_buffer},
    {"assumed_zero", assumed_zero},
    {"misaligned_sub_buffer", misaligned_sub_buffer},
    {"argument_size", argument_size},
    {"event_of_failed_enqueue", event_of_failed_enqueue},
    {0},
};
