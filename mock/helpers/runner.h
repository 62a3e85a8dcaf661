/* cltap-runner's use of the reference driver. */
#pragma once

#include "base/problem.h"
#include "mock/compile/binary.h"

struct reference {
    union api_dispatch table;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
};

extern struct reference reference;

#define CL reference.table.cl

bool reference_open(struct problem *problem);

/* NULL if the driver cannot build it. */
cl_program reference_build(const struct binary *binary, struct problem *problem);

/* Returns false, with the step and the status's name as the problem, unless the status is CL_SUCCESS. */
bool reference_check(cl_int status, const char *step, struct problem *problem);
