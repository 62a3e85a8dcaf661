/* Each scenario has a bug that pocl lets pass. With FIXED in the environment, it is its own corrected twin. */
#pragma once

#include "rig.h"

#include <unistd.h>

#define NO_EVENTS 0, NULL, NULL

static inline bool is_fixed(void)
{
    return getenv("FIXED") != NULL;
}

/* Stands for other work, which gives an eager driver the time to hide the bug. */
static inline void do_other_work(void)
{
    usleep(100000);
}

static inline cl_int first_value(cl_command_queue queue, cl_mem buffer)
{
    cl_int value = 0;
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, NO_EVENTS));
    return value;
}

static inline void release_rig(void)
{
    OK(clReleaseKernel(rig.add));
    OK(clReleaseMemObject(rig.buffer));
    OK(clReleaseCommandQueue(rig.queue));
    OK(clReleaseContext(rig.context));
}
