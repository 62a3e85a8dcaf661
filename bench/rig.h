/* What the workloads share: a kernel that adds a number to each element, with its queue and its two buffers. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define OK(status) rig_require(status, __FILE__, __LINE__)

struct rig {
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_kernel kernel;
    cl_mem in, out;
    cl_uint *host;
    size_t n;
};

extern cl_device_id rig_device;
extern bool rig_checks; /* false with LOAD_UNCHECKED=1, for skipped kernels */

void rig_find_device(void);
struct rig rig_init(size_t n, cl_command_queue_properties flags);
void rig_finish(struct rig *rig);

/* Writes, launches, reads and checks. */
void rig_round_trip(struct rig *rig, cl_uint k);

static inline void rig_require(cl_int status, const char *file, int line)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s:%d: %d\n", file, line, status);
        exit(1);
    }
}

static inline void rig_launch(struct rig *rig, cl_uint k, cl_event *event)
{
    OK(clSetKernelArg(rig->kernel, 0, sizeof(cl_mem), &rig->out));
    OK(clSetKernelArg(rig->kernel, 1, sizeof(cl_mem), &rig->in));
    OK(clSetKernelArg(rig->kernel, 2, sizeof k, &k));
    OK(clEnqueueNDRangeKernel(rig->queue, rig->kernel, 1, NULL, &rig->n, NULL, 0, NULL, event));
}
