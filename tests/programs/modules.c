/* Runs kernels of module.spv in the working folder, which is tests/mock/module.cl in SPIR-V. */
#include "rig.h"

static cl_program load(void)
{
    static cl_uint words[1 << 14];
    FILE *file = fopen("module.spv", "rb");
    CHECK(file != NULL);
    size_t size = fread(words, 1, sizeof words, file);
    fclose(file);
    return clCreateProgramWithIL(rig.context, words, size, NULL);
}

static void run(cl_program program)
{
    cl_int result = 0;
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "special", NULL);
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &rig.buffer));
    OK(clEnqueueTask(rig.queue, kernel, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_TRUE, 0, sizeof result, &result, 0, NULL, NULL));
    printf("%d\n", result);
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
}

static void special(void)
{
    run(load());
    cl_program program = load();
    OK(clSetProgramSpecializationConstant(program, 7, sizeof(cl_int), &(cl_int){9}));
    run(program);
    program = load();
    OK(clSetProgramSpecializationConstant(program, 8, sizeof(cl_uchar), &(cl_uchar){0}));
    run(program);
}

const struct scenario scenarios[] = {{"special", special}, {0}};
