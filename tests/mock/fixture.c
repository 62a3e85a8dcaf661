#include "tests/mock/fixture.h"

#include <stdio.h>
#include <stdlib.h>

struct fixture f;

cl_device_id fixture_device(const char *name)
{
    cl_platform_id platforms[16];
    cl_uint platform_count = 0;
    OK(clGetPlatformIDs(COUNT_OF(platforms), platforms, &platform_count));
    for (size_t i = 0; i < platform_count; i++) {
        cl_device_id devices[16];
        cl_uint count = 0;
        OK(clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, COUNT_OF(devices), devices, &count));
        for (size_t j = 0; j < count; j++) {
            char own[256];
            OK(clGetDeviceInfo(devices[j], CL_DEVICE_NAME, sizeof own, own, NULL));
            if (!name || strstr(own, name))
                return devices[j];
        }
    }
    fail_msg("no device is named %s", name ? name : "anything");
    return NULL;
}

void CL_CALLBACK fixture_take_reason(const char *text, const void *data, size_t size, void *user_data)
{
    (void)data, (void)size;
    snprintf(user_data, sizeof f.reason, "%s", text);
}

const struct mock_control *fixture_control(void)
{
    cl_platform_id platform = NULL;
    OK(clGetPlatformIDs(1, &platform, NULL));
    return clGetExtensionFunctionAddressForPlatform(platform, MOCK_CONTROL_NAME);
}

void fixture_set(const char *flag, const char *value)
{
    struct problem problem;
    if (!fixture_control()->set_option(flag, value, &problem))
        fail_msg("%s: %s", flag, problem.text);
}

int fixture_setup(void **state)
{
    const char *seed = getenv("FIXTURE_STRICT_SEED");
    if (seed) {
        fixture_set("strict", "1");
        fixture_set("seed", seed);
    }
    f = (struct fixture){.device = fixture_device(*state), .is_strict = seed != NULL};
    OK(clGetDeviceInfo(f.device, CL_DEVICE_PLATFORM, sizeof f.platform, &f.platform, NULL));
    f.context = clCreateContext(NULL, 1, &f.device, fixture_take_reason, f.reason, &f.status);
    OK(f.status);
    f.queue = clCreateCommandQueue(f.context, f.device, CL_QUEUE_PROFILING_ENABLE, &f.status);
    return f.status;
}

int fixture_teardown(void **state)
{
    (void)state;
    OK(clFinish(f.queue));
    while (f.kept_count > 0)
        OK(clReleaseMemObject(f.kept[--f.kept_count]));
    OK(clReleaseCommandQueue(f.queue));
    OK(clReleaseContext(f.context));
    assert_int_equal(clRetainContext(f.context), CL_INVALID_CONTEXT);
    return 0;
}

cl_mem fixture_keep(cl_mem mem)
{
    if (!mem)
        fail_msg("no memory object was made: %s", f.reason);
    assert_true(f.kept_count < COUNT_OF(f.kept));
    return f.kept[f.kept_count++] = mem;
}

void fixture_count(uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)i;
}

cl_mem fixture_buffer(cl_mem_flags flags, size_t size)
{
    uint8_t bytes[size];
    fixture_count(bytes, size);
    return fixture_keep(clCreateBuffer(f.context, flags | CL_MEM_COPY_HOST_PTR, size, bytes, NULL));
}

cl_program fixture_program(const char *source)
{
    cl_program program = clCreateProgramWithSource(f.context, 1, &source, NULL, &f.status);
    OK(f.status);
    return program;
}

cl_kernel fixture_kernel(const char *source, const char *options)
{
    cl_program program = fixture_program(source);
    clBuildProgram(program, 0, NULL, options, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    if (!kernel) {
        clGetProgramBuildInfo(program, f.device, CL_PROGRAM_BUILD_LOG, sizeof f.reason, f.reason, NULL);
        fail_msg("%s gives no kernel: %s", source, f.reason);
    }
    OK(clReleaseProgram(program));
    return kernel;
}
