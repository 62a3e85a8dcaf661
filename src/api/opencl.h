/* Khronos' headers, with everything that we trace switched on. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_ENABLE_BETA_EXTENSIONS
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_1_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS

#include <CL/cl_icd.h>
#include <stddef.h>

/* Only the headers of early revisions of command buffers have it. */
struct _cl_mutable_base_config_khr; /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#define OPENCL(major, minor) ((cl_version)CL_MAKE_VERSION(major, minor, 0))

/* The slots of OpenCL 3.1's dispatch table; older headers declare one fewer. */
enum { API_SLOT_COUNT = 150 };

#define API_SLOT(function) (offsetof(cl_icd_dispatch, function) / sizeof(void *))

union api_dispatch {
    cl_icd_dispatch cl;
    void *slots[API_SLOT_COUNT];
};
