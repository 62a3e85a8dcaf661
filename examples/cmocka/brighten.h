/* A small library that brightens pixels on an OpenCL device. It knows nothing of cltap. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

struct brightener {
    cl_context context;
    cl_command_queue queue;
    cl_kernel kernel;
    size_t group_size;
};

/* After a failure there is nothing to close. */
cl_int brightener_open(struct brightener *brightener);
void brightener_close(struct brightener *brightener);

/* Adds `amount` to each pixel, up to 255. If the device is short of memory, it works in smaller pieces. */
cl_int brighten(struct brightener *brightener, cl_uchar *pixels, size_t count, cl_uchar amount);
