#include "scene.h"

struct scene scene;

cl_device_id scene_find_device(void)
{
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    return device;
}

void scene_open(void)
{
    const char *source = "kernel void scale(global float *data, float factor) { data[get_global_id(0)] *= factor; }\n"
                         "kernel void all(global const int *in, local int *spare, int2 pair, read_only image2d_t image,"
                         "                sampler_t sampler, global int *none) {}";
    cl_float numbers[SCENE_COUNT] = {1, 2, 3, 4, 5, 6, 7, 8};
    scene.device = scene_find_device();
    scene.context = clCreateContext(NULL, 1, &scene.device, NULL, NULL, NULL);
    scene.queue = clCreateCommandQueue(scene.context, scene.device, 0, NULL);
    scene.program = clCreateProgramWithSource(scene.context, 1, &source, NULL, NULL);
    OK(clBuildProgram(scene.program, 0, NULL, NULL, NULL, NULL));
    scene.scale = clCreateKernel(scene.program, "scale", NULL);
    scene.buffer = clCreateBuffer(scene.context, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, NULL);
    OK(clSetKernelArg(scene.scale, 0, sizeof(cl_mem), &scene.buffer));
}

void scene_close(void)
{
    OK(clReleaseMemObject(scene.buffer));
    OK(clReleaseKernel(scene.scale));
    OK(clReleaseProgram(scene.program));
    OK(clReleaseCommandQueue(scene.queue));
    OK(clReleaseContext(scene.context));
}

cl_int scene_launch(cl_float factor)
{
    OK(clSetKernelArg(scene.scale, 1, sizeof factor, &factor));
    return clEnqueueNDRangeKernel(scene.queue, scene.scale, 1, NULL, &(size_t){SCENE_COUNT}, NULL, 0, NULL, NULL);
}

cl_float scene_read_last(void)
{
    cl_float numbers[SCENE_COUNT];
    OK(clEnqueueReadBuffer(scene.queue, scene.buffer, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL));
    return numbers[SCENE_COUNT - 1];
}

int scene_scale_stub(const struct cltap_launch *launch, void *user_data)
{
    for (size_t i = 0; i < launch->global[0]; i++)
        CLTAP_MEMORY(launch, 0, float)[i] *= CLTAP_VALUE(launch, 1, float);
    if (user_data)
        ++*(int *)user_data;
    return 0;
}

int scene_set_up(void **state)
{
    cltap_setup(state);
    assert_cltap(cltap_set_stub("scale", scene_scale_stub, NULL));
    scene_open();
    cltap_forget_calls();
    return 0;
}

int scene_tear_down(void **state)
{
    scene_close();
    return cltap_teardown(state);
}
