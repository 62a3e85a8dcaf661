/* Running a kernel on the reference device, in cltap-runner. */
#pragma once

#include "mock/kernel.h"
#include "mock/launch.h"

cl_int reference_enqueue(struct queue *queue, cl_command_type type, struct order order, struct kernel *kernel,
                         const struct binary *binary, const struct launch_range *range, uint64_t duration_ns);

/* In the child of a fork. */
void reference_forget(void);
