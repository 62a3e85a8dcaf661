/* Carries out a launch by calling a stub. */
#pragma once

#include "mock/launch.h"
#include "mock/stubs.h"

cl_int stub_enqueue(struct queue *queue, cl_command_type type, struct order order, struct kernel *kernel,
                    const struct stub *stub, const struct launch_range *range, uint64_t duration_ns);
