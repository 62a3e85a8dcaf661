/* Sums each run of 32 numbers. On NVIDIA's GPUs a warp does that with inline PTX, which nothing else can run: record
 * the program there once, and `cltap mock --kernels TRACE` runs it anywhere. An ordinary program, which knows nothing
 * of cltap. Usage: warp_sums [FACTOR] */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WARP = 32, WARPS = 4, COUNT = WARP * WARPS };

static const char *source =
    "kernel void warp_sums(global const int *numbers, int factor, global int *sums)\n"
    "{\n"
    "    size_t i = get_global_id(0);\n"
    "    int sum = factor * numbers[i];\n"
    "#ifdef WITH_PTX\n"
    "    for (int distance = 16; distance > 0; distance /= 2) {\n"
    "        int other;\n"
    "        asm volatile(\"shfl.sync.down.b32 %0, %1, %2, 31, -1;\" : \"=r\"(other) : \"r\"(sum), \"r\"(distance));\n"
    "        sum += other;\n"
    "    }\n"
    "#else\n"
    "    for (size_t j = i + 1; j % 32 != 0; j++)\n"
    "        sum += factor * numbers[j];\n"
    "#endif\n"
    "    if (i % 32 == 0)\n"
    "        sums[i / 32] = sum;\n"
    "}\n";

static void check(cl_int status, const char *step)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "warp_sums: error %d in %s\n", status, step);
        exit(1);
    }
}

static void run(cl_context context, cl_command_queue queue, cl_kernel kernel, cl_int factor)
{
    cl_int numbers[COUNT];
    cl_int sums[WARPS];
    cl_int status = CL_SUCCESS;
    for (int i = 0; i < COUNT; i++)
        numbers[i] = i;
    cl_mem input = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, &status);
    check(status, "making the input");
    cl_mem output = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof sums, NULL, &status);
    check(status, "making the output");
    check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &input), "setting the input");
    check(clSetKernelArg(kernel, 1, sizeof factor, &factor), "setting the factor");
    check(clSetKernelArg(kernel, 2, sizeof(cl_mem), &output), "setting the output");
    size_t global = COUNT;
    size_t local = WARP;
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL), "the launch");
    check(clEnqueueReadBuffer(queue, output, CL_TRUE, 0, sizeof sums, sums, 0, NULL, NULL), "reading the sums");
    for (int i = 0; i < WARPS; i++)
        printf("%d%c", sums[i], i + 1 < WARPS ? ' ' : '\n');
    clReleaseMemObject(input);
    clReleaseMemObject(output);
}

int main(int argc, char **argv)
{
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    cl_int status = CL_SUCCESS;
    char name[256];
    check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
    check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "asking for its name");
    int has_ptx = strstr(name, "NVIDIA") != NULL;
    printf("%s, %s PTX\n", name, has_ptx ? "with" : "without");

    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "making a context");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "making a queue");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "making the program");
    check(clBuildProgram(program, 0, NULL, has_ptx ? "-DWITH_PTX" : "", NULL, NULL), "the build");
    cl_kernel kernel = clCreateKernel(program, "warp_sums", &status);
    check(status, "making the kernel");

    run(context, queue, kernel, argc > 1 ? (cl_int)strtol(argv[1], NULL, 10) : 1);

    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
