/* Calls that the loader or the driver rejects without following their pointers. */
#include "rig.h"

#include <errno.h>
#include <sys/mman.h>
#include <ucontext.h>

static cl_int status;

#define SHOW_ERRCODE(call) (status = 1, (void)(call), printf("%s: %d\n", #call, status))

static void null_pointers(void)
{
    SHOW(clGetPlatformIDs(0, NULL, NULL));
    SHOW(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_ALL, 1, NULL, NULL));
    SHOW(clGetExtensionFunctionAddress(NULL));
    SHOW(clWaitForEvents(3, NULL));
    SHOW(clEnqueueMarkerWithWaitList(rig.queue, 2, NULL, NULL));
    SHOW(clEnqueueMarkerWithWaitList(rig.queue, 0, (cl_event[]){NULL}, NULL));
    SHOW(clEnqueueMarker(rig.queue, NULL));
    SHOW(clSetEventCallback(NULL, CL_COMPLETE, NULL, NULL));
    SHOW(clEnqueueNativeKernel(rig.queue, NULL, NULL, 8, 0, NULL, NULL, 0, NULL, NULL));
    SHOW(clEnqueueNativeKernel(rig.queue, free, NULL, 8, 0, NULL, NULL, 0, NULL, NULL));
    SHOW(clGetEventProfilingInfo(NULL, CL_PROFILING_COMMAND_END, 0, NULL, NULL));
    SHOW(clReleaseCommandQueue(NULL));
    SHOW_ERRCODE(clCreateContext(NULL, 1, &rig.device, NULL, &status, &status));
    SHOW_ERRCODE(clCreateSubBuffer(rig.buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, NULL, &status));
    SHOW_ERRCODE(clCreateProgramWithSource(rig.context, 2, (const char *[]){"", NULL}, NULL, &status));
    SHOW_ERRCODE(clCreateProgramWithSource(NULL, 2, NULL, NULL, &status));
    SHOW_ERRCODE(clCreateImage(rig.context, 0, NULL, NULL, NULL, &status));
}

static void wrong_lengths(void)
{
    size_t *sizes = rig_before_hole((size_t[]){8}, sizeof(size_t));
    cl_int *number = rig_before_hole(&(cl_int){5}, sizeof(cl_int));
    char *unterminated = rig_before_hole("abc", 3);
    cl_queue_properties *endless = rig_before_hole((cl_queue_properties[]){0x7777, 1}, 2 * sizeof(cl_queue_properties));
    SHOW(clEnqueueNDRangeKernel(rig.queue, rig.add, 1000, NULL, sizes, sizes, 0, NULL, NULL));
    SHOW(clSetKernelArg(rig.add, 1, (size_t)1 << 40, number));
    SHOW(clSetKernelArg(rig.add, 1, SIZE_MAX, &status));
    SHOW(clEnqueueFillBuffer(rig.queue, rig.buffer, number, 100, 0, RIG_BYTES, 0, NULL, NULL));
    SHOW(clEnqueueMarkerWithWaitList(NULL, UINT32_MAX, (cl_event *)sizes, NULL));
    SHOW(clGetDeviceInfo(rig.device, 0x7777, SIZE_MAX, number, NULL));
    SHOW_ERRCODE(clCreateKernel(NULL, unterminated, &status));
    SHOW_ERRCODE(clCreateProgramWithSource(NULL, 1000000, (const char **)sizes, sizes, &status));
    SHOW_ERRCODE(clCreateProgramWithSource(NULL, 1, (const char *[]){unterminated}, (size_t[]){SIZE_MAX}, &status));
    SHOW_ERRCODE(clCreateCommandQueueWithProperties(NULL, rig.device, endless, &status));
    /* A good call, whose memory ends exactly where it should. */
    OK(clSetKernelArg(rig.add, 1, sizeof *number, number));
    OK(clEnqueueNDRangeKernel(rig.queue, rig.add, 1, NULL, sizes, NULL, 0, NULL, NULL));
    OK(clFinish(rig.queue));
}

static void wild_pointers(void)
{
    void *wild = (char *)rig_before_hole("", 1) + 1;
    errno = EDOM;
    cl_int result = clEnqueueNDRangeKernel(NULL, wild, 3, wild, wild, wild, 2, wild, wild);
    SHOW(errno);
    SHOW(result);
    SHOW(clSetKernelArg(rig.add, 99, 4, wild));
    SHOW(clBuildProgram(NULL, 2, wild, wild, NULL, NULL));
    SHOW(clGetMemObjectInfo(NULL, CL_MEM_SIZE, 8, wild, wild));
    SHOW(clEnqueueFillImage(NULL, wild, wild, wild, wild, 0, NULL, NULL));
    SHOW(clEnqueueNativeKernel(NULL, free, wild, 64, 2, wild, wild, 0, NULL, NULL));
    SHOW_ERRCODE(clCreateImageWithProperties(NULL, wild, 0, wild, wild, wild, &status));
    SHOW_ERRCODE(clCreateProgramWithBinary(NULL, 2, wild, wild, wild, wild, &status));
    SHOW_ERRCODE(clCreateCommandQueueWithProperties(NULL, wild, wild, &status));
}

static size_t *hole;

static void launch_from_hole(void)
{
    SHOW(clEnqueueNDRangeKernel(NULL, rig.add, 1, NULL, hole, NULL, 0, NULL, NULL));
}

/* Its stack lies where the first thread's might have grown to, with nothing between the two. */
static void coroutine(void)
{
    enum { BYTES = 1 << 20 };
    static ucontext_t outer;
    static ucontext_t inner;
    char *frame = __builtin_frame_address(0);
    char *stack = mmap(frame - (uintptr_t)frame % BYTES - (size_t)5 * BYTES, BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    CHECK(stack != MAP_FAILED && getcontext(&inner) == 0);
    hole = (size_t *)(stack + BYTES);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = BYTES};
    inner.uc_link = &outer;
    makecontext(&inner, launch_from_hole, 0);
    CHECK(swapcontext(&outer, &inner) == 0);
}

const struct scenario scenarios[] = {{"null_pointers", null_pointers},
                                     {"wrong_lengths", wrong_lengths},
                                     {"wild_pointers", wild_pointers},
                                     {"coroutine", coroutine},
                                     {0}};
