#pragma once

#include "mock/context.h"

struct sampler {
    struct object object;
    struct properties properties;
    cl_bool is_normalized;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
};
