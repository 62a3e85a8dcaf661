/* What the programs for `cltap check` share. They are never meant to compute anything: the calls are what counts. */
#pragma once

#include "rig.h"

#define SCENARIO(name)                                                                                                 \
    {                                                                                                                  \
#name, name                                                                                                    \
    }

static cl_command_queue other, unordered;
static cl_int host[RIG_COUNT], second_host[RIG_COUNT];

/* Objects that last until the program ends. */
static struct {
    cl_mem memory[16];
    cl_event events[16];
    cl_kernel kernels[4];
    size_t memory_count, event_count, kernel_count;
} kept;

static inline void tear_down(void)
{
    cl_command_queue queues[] = {rig.queue, other, unordered};
    for (size_t i = 0; i < 3; i++)
        OK(clFlush(queues[i]));
    for (size_t i = 0; i < 3; i++)
        OK(clFinish(queues[i]) || clReleaseCommandQueue(queues[i]));
    while (kept.event_count > 0)
        OK(clReleaseEvent(kept.events[--kept.event_count]));
    while (kept.kernel_count > 0)
        OK(clReleaseKernel(kept.kernels[--kept.kernel_count]));
    while (kept.memory_count > 0)
        OK(clReleaseMemObject(kept.memory[--kept.memory_count]));
    OK(clReleaseKernel(rig.add) || clReleaseMemObject(rig.buffer) || clReleaseContext(rig.context));
}

/* Each scenario starts with this and ends with tear_down(). */
static inline void set_up_queues(void)
{
    other = clCreateCommandQueue(rig.context, rig.device, 0, NULL);
    unordered = clCreateCommandQueue(rig.context, rig.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
}

#define DEFINE(name)                                                                                                   \
    static void name##_calls(void);                                                                                    \
    static void name(void)                                                                                             \
    {                                                                                                                  \
        set_up_queues();                                                                                               \
        name##_calls();                                                                                                \
        tear_down();                                                                                                   \
    }                                                                                                                  \
    static void name##_calls(void)

static inline cl_event *new_event(void)
{
    return &kept.events[kept.event_count++];
}

static inline cl_mem keep(cl_mem memory)
{
    CHECK(memory != NULL);
    return kept.memory[kept.memory_count++] = memory;
}

static inline cl_mem new_buffer(size_t bytes)
{
    return keep(clCreateBuffer(rig.context, 0, bytes, NULL, NULL));
}

/* The source must name it k. */
static inline cl_kernel new_kernel(const char *source, const char *options)
{
    cl_program program = rig_build(source, options);
    cl_kernel kernel = kept.kernels[kept.kernel_count++] = clCreateKernel(program, "k", NULL);
    OK(clReleaseProgram(program));
    return kernel;
}

static inline void launch_on(cl_command_queue queue, cl_kernel kernel, cl_mem from, cl_mem to)
{
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &from) || clSetKernelArg(kernel, 1, sizeof(cl_mem), &to));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){RIG_COUNT}, NULL, 0, NULL, NULL));
}

static inline cl_kernel new_copier(void)
{
    return new_kernel(
        "kernel void k(global const int *a, global int *b) { b[get_global_id(0)] = a[get_global_id(0)]; }",
        "-cl-kernel-arg-info");
}

static inline void read_on(cl_command_queue queue, cl_mem buffer, const cl_event *after)
{
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, RIG_BYTES, second_host, after != NULL, after, NULL));
}

/* Neither of these blocks. */
static inline void write_on(cl_command_queue queue, cl_mem buffer, cl_event *event)
{
    OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, RIG_BYTES, host, 0, NULL, event));
}

static inline void fill_on(cl_command_queue queue, cl_mem buffer, size_t offset, size_t bytes)
{
    OK(clEnqueueFillBuffer(queue, buffer, &(cl_int){7}, sizeof(cl_int), offset, bytes, 0, NULL, NULL));
}

static inline cl_int status_of(cl_event event)
{
    cl_int status = 0;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}
