/* As Nim's opencl does: OpenCL 1.2 through dlopen("libOpenCL.so"), here with a sub-device, compiling and linking. */
#include "binding.h"

static void *cl;
static cl_context context;

static cl_program from_source(const char *source)
{
    return MAKE(CALL(cl, clCreateProgramWithSource)(context, 1, &source, NULL, &status));
}

int main(void)
{
    cl = dlopen("libOpenCL.so", RTLD_NOW);
    cl_platform_id platform = NULL;
    cl_device_id whole = NULL;
    cl_device_id part = NULL;
    OK(CALL(cl, clGetPlatformIDs)(1, &platform, NULL));
    OK(CALL(cl, clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &whole, NULL));
    const cl_device_partition_property one_unit[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
    OK(CALL(cl, clCreateSubDevices)(whole, one_unit, 1, &part, NULL));
    context = MAKE(CALL(cl, clCreateContext)(NULL, 1, &part, NULL, NULL, &status));
    cl_command_queue queue = MAKE(CALL(cl, clCreateCommandQueue)(context, part, 0, &status));

    cl_program header = from_source("int thrice(int);");
    cl_program objects[] = {from_source("#include \"thrice.h\"\nkernel void k(global int *p) { *p = thrice(*p); }"),
                            from_source("int thrice(int x) { return 3 * x; }")};
    for (size_t i = 0; i < COUNT_OF(objects); i++)
        OK(CALL(cl, clCompileProgram)(objects[i], 0, NULL, NULL, 1, &header, &(const char *){"thrice.h"}, NULL, NULL));
    cl_program linked = MAKE(CALL(cl, clLinkProgram)(context, 0, NULL, NULL, 2, objects, NULL, NULL, &status));
    cl_kernel kernel = MAKE(CALL(cl, clCreateKernel)(linked, "k", &status));

    cl_int values[4] = {1, 2, 3, 4};
    cl_mem buffer = MAKE(CALL(cl, clCreateBuffer)(context, CL_MEM_READ_WRITE, sizeof values, NULL, &status));
    OK(CALL(cl, clEnqueueWriteBuffer)(queue, buffer, CL_FALSE, 0, sizeof values, values, 0, NULL, NULL));
    OK(CALL(cl, clEnqueueFillBuffer)(queue, buffer, &(cl_int){12}, 4, 12, 4, 0, NULL, NULL));
    OK(CALL(cl, clEnqueueMigrateMemObjects)(queue, 1, &buffer, 0, 0, NULL, NULL));
    OK(CALL(cl, clSetKernelArg)(kernel, 0, sizeof(cl_mem), &buffer));
    OK(CALL(cl, clEnqueueTask)(queue, kernel, 0, NULL, NULL));
    OK(CALL(cl, clEnqueueBarrierWithWaitList)(queue, 0, NULL, NULL));
    OK(CALL(cl, clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    return printf("%d %d\n", values[0], values[3]) < 0;
}
