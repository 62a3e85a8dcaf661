/* Calls that the mock rejects. Usage: reasons SCENARIO */
#include "rig.h"

static void on_error(const char *text, const void *info, size_t size, void *data)
{
    (void)text, (void)info, (void)size, (void)data;
    clEnqueueReadBuffer(rig.queue, rig.buffer, CL_TRUE, 7777, 1, &(char){0}, 0, NULL, NULL);
}

static void rejected(void)
{
    SHOW(clSetKernelArg(rig.add, 99, sizeof(cl_int), &(cl_int){0}));
    CHECK(!clCreateKernel(rig_build("kernel void k() {}", ""), "a\"b\\c\033\xff\nd", NULL));
    CHECK(!clSVMAlloc(rig.context, CL_MEM_READ_WRITE, 0, 0));
    cl_context context = clCreateContext(NULL, 1, &rig.device, on_error, NULL, NULL);
    CHECK(!clCreateBuffer(context, 0, 0, NULL, NULL));
    cl_program program = clCreateProgramWithSource(rig.context, 1, (const char *[]){"nonsense"}, NULL, NULL);
    SHOW(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    SHOW(clWaitForEvents(1, (cl_event[]){(cl_event)rig.buffer}));
}

/* Each leaves a reason with the mock, which the tracer does not see being made, before a call that the loader rejects.
 */
static void left_over(void)
{
    const cl_icd_dispatch *table = *(const cl_icd_dispatch **)rig.add;
    SHOW(table->clSetKernelArg(rig.add, 99, 0, NULL));
    SHOW(clFinish(NULL));
    SHOW(table->clSetKernelArg(rig.add, 99, 0, NULL));
    SHOW(clWaitForEvents(0, NULL));
}

/* Enough that reasons meet the ends of chunks. */
static void many(void)
{
    for (cl_uint i = 0; i < 20000; i++)
        clSetKernelArg(rig.add, 100 + i, sizeof(cl_int), &(cl_int){0});
}

const struct scenario scenarios[] = {{"rejected", rejected}, {"left_over", left_over}, {"many", many}, {0}};
