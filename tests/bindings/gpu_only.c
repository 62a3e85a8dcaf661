/* As Number-Theory-Utils does: only a GPU will do, any word from the context's callback is fatal, and a kernel is known
 * by its place in the source. */
#include "binding.h"

static void CL_CALLBACK die(const char *text, const void *data, size_t size, void *user_data)
{
    (void)data, (void)size, (void)user_data;
    fprintf(stderr, "the context says: %s\n", text);
    exit(1);
}

int main(void)
{
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    OK(clGetPlatformIDs(1, &platform, NULL));
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL) == CL_DEVICE_NOT_FOUND)
        return puts("no GPU") < 0;
    cl_context context = MAKE(clCreateContext(NULL, 1, &device, die, &device, &status));
    cl_command_queue queue = MAKE(clCreateCommandQueueWithProperties(context, device, NULL, &status));
    const char *source = TRIPLE "kernel void a(void) {} kernel void z(void) {}";
    cl_program program = MAKE(clCreateProgramWithSource(context, 1, &source, NULL, &status));
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernels[3];
    OK(clCreateKernelsInProgram(program, COUNT_OF(kernels), kernels, NULL));
    cl_int values[4] = {1, 2, 3, 4};
    cl_mem buffer = MAKE(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &status));
    OK(clSetKernelArg(kernels[0], 0, sizeof(cl_mem), &buffer));
    OK(clEnqueueNDRangeKernel(queue, kernels[0], 1, NULL, &(size_t){COUNT_OF(values)}, NULL, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    return printf("%d %d\n", values[0], values[3]) < 0;
}
