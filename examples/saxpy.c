/* y = a * x + y on the first OpenCL device. An ordinary program, which knows nothing of cltap. */
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1 << 20 };

static const char *source = "kernel void saxpy(float a, global const float *x, global float *y)\n"
                            "{\n"
                            "    size_t i = get_global_id(0);\n"
                            "    y[i] += a * x[i];\n"
                            "}\n";

static float x[COUNT], y[COUNT];

static void check(cl_int status, const char *step)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "saxpy: error %d in %s\n", status, step);
        exit(1);
    }
}

static void run(cl_context context, cl_command_queue queue, cl_kernel kernel)
{
    cl_int status = CL_SUCCESS;
    cl_mem x_buffer = clCreateBuffer(context, CL_MEM_READ_ONLY, sizeof x, NULL, &status);
    check(status, "making x");
    cl_mem y_buffer = clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof y, y, &status);
    check(status, "making y");
    check(clEnqueueWriteBuffer(queue, x_buffer, CL_FALSE, 0, sizeof x, x, 0, NULL, NULL), "writing x");

    float a = 2.5F;
    size_t size = COUNT;
    check(clSetKernelArg(kernel, 0, sizeof a, &a), "setting a");
    check(clSetKernelArg(kernel, 1, sizeof(cl_mem), &x_buffer), "setting x");
    check(clSetKernelArg(kernel, 2, sizeof(cl_mem), &y_buffer), "setting y");
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL), "the launch");
    check(clEnqueueReadBuffer(queue, y_buffer, CL_TRUE, 0, sizeof y, y, 0, NULL, NULL), "reading y");
    clReleaseMemObject(x_buffer);
    clReleaseMemObject(y_buffer);
}

int main(void)
{
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    cl_int status = CL_SUCCESS;
    check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "making a context");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "making a queue");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "making the program");
    check(clBuildProgram(program, 0, NULL, "-cl-kernel-arg-info", NULL, NULL), "the build");
    cl_kernel kernel = clCreateKernel(program, "saxpy", &status);
    check(status, "making the kernel");

    for (int i = 0; i < COUNT; i++)
        x[i] = (float)i, y[i] = 1;
    run(context, queue, kernel);
    printf("y[1000] = %g\n", y[1000]);

    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return y[1000] == 2501 ? 0 : 1;
}
