/* The ways in which data goes through shared virtual memory, and Intel's unified memory. */
#include "rig.h"

#define LOOK_UP(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(rig.platform, #name))

enum { PAGE = 4096, PAGE_COUNT = PAGE / sizeof(cl_int) };

static cl_int *allocate(cl_svm_mem_flags flags, size_t bytes)
{
    cl_int *pointer = clSVMAlloc(rig.context, CL_MEM_READ_WRITE | flags, bytes, 0);
    CHECK(pointer != NULL);
    return flags ? memset(pointer, 0, bytes) : pointer;
}

static void add_at(cl_int *pointer, const cl_event *after)
{
    OK(clSetKernelArgSVMPointer(rig.add, 0, pointer));
    OK(rig_launch(rig.queue, after, NULL));
}

static void coarse(void)
{
    cl_int host[RIG_COUNT];
    cl_int *all = allocate(0, (size_t)2 * RIG_BYTES);
    cl_int *inner = all + RIG_COUNT;
    OK(clEnqueueSVMMap(rig.queue, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, inner, RIG_BYTES, 0, NULL, NULL));
    rig_fill(inner, RIG_COUNT, 100);
    OK(clEnqueueSVMUnmap(rig.queue, inner, 0, NULL, NULL));
    add_at(inner, NULL);
    OK(clEnqueueSVMMemcpy(rig.queue, CL_FALSE, all, inner, RIG_BYTES, 0, NULL, NULL));
    OK(clEnqueueSVMMemcpy(rig.queue, CL_TRUE, host, all, RIG_BYTES, 0, NULL, NULL));
    CHECK(rig_holds(host, RIG_COUNT, 101));
    rig_fill(host, RIG_COUNT, 200);
    OK(clEnqueueSVMMemcpy(rig.queue, CL_TRUE, all, host, RIG_BYTES, 0, NULL, NULL));
    add_at(all, NULL);
    OK(clEnqueueSVMMap(rig.queue, CL_FALSE, CL_MAP_READ, all, RIG_BYTES, 0, NULL, NULL));
    OK(clFinish(rig.queue));
    CHECK(rig_holds(all, RIG_COUNT, 201));
    OK(clEnqueueSVMUnmap(rig.queue, all, 0, NULL, NULL));
    OK(clEnqueueSVMFree(rig.queue, 1, (void *[]){all}, NULL, NULL, 0, NULL, NULL));
    OK(clFinish(rig.queue));
}

static void fine(void)
{
    cl_int *all = allocate(CL_MEM_SVM_FINE_GRAIN_BUFFER, (size_t)3 * PAGE);
    cl_int *inner = all + PAGE_COUNT;
    rig_fill(all, RIG_COUNT, 100);
    add_at(all, NULL);
    OK(clFinish(rig.queue));
    rig_fill(inner, RIG_COUNT, 200);
    add_at(inner, NULL);
    OK(clFinish(rig.queue));
    CHECK(rig_holds(all, RIG_COUNT, 101) && rig_holds(inner, RIG_COUNT, 201));
    OK(clSetKernelArg(rig.add, 0, sizeof(cl_mem), &rig.buffer));
    rig_fill(all, RIG_COUNT, 300);
    OK(rig_launch(rig.queue, NULL, NULL));
    OK(clFinish(rig.queue));
    clSVMFree(rig.context, all);
}

/* The host fills the second page while a kernel has the first. */
static void halves(void)
{
    cl_int *all = allocate(CL_MEM_SVM_FINE_GRAIN_BUFFER, (size_t)2 * PAGE);
    cl_event gate = clCreateUserEvent(rig.context, NULL);
    rig_fill(all, RIG_COUNT, 100);
    add_at(all, &gate);
    rig_fill(all + PAGE_COUNT, RIG_COUNT, 200);
    add_at(all + PAGE_COUNT, NULL);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(rig.queue));
    CHECK(rig_holds(all, RIG_COUNT, 101) && rig_holds(all + PAGE_COUNT, RIG_COUNT, 201));
}

static void buffer_over_fine(void)
{
    cl_int host[RIG_COUNT];
    cl_int *all = allocate(CL_MEM_SVM_FINE_GRAIN_BUFFER, RIG_BYTES);
    cl_mem buffer = clCreateBuffer(rig.context, CL_MEM_USE_HOST_PTR, RIG_BYTES, all, NULL);
    OK(clSetKernelArg(rig.add, 0, sizeof(cl_mem), &buffer));
    rig_fill(all, RIG_COUNT, 100);
    OK(rig_launch(rig.queue, NULL, NULL));
    OK(clFinish(rig.queue));
    OK(clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, 0, RIG_BYTES, host, 0, NULL, NULL));
    CHECK(rig_holds(host, RIG_COUNT, 101));
}

static void linked_list(void)
{
    struct node {
        struct node *next;
        cl_long value;
    } * nodes[3];
    for (int i = 2; i >= 0; i--) {
        nodes[i] = (struct node *)allocate(CL_MEM_SVM_FINE_GRAIN_BUFFER, sizeof(struct node));
        *nodes[i] = (struct node){i < 2 ? nodes[i + 1] : NULL, 100 + i};
    }
    cl_program program = rig_build("struct node { global struct node *next; long value; };"
                                   "kernel void walk(global void *first) {"
                                   "    for (global struct node *n = first; n; n = n->next) n->value += 10; }",
                                   NULL);
    cl_kernel walk = clCreateKernel(program, "walk", NULL);
    OK(clSetKernelArgSVMPointer(walk, 0, nodes[0]));
    OK(clSetKernelExecInfo(walk, CL_KERNEL_EXEC_INFO_SVM_PTRS, 2 * sizeof(void *), &nodes[1]));
    cl_kernel clone = clCloneKernel(walk, NULL);
    OK(clEnqueueTask(rig.queue, clone, 0, NULL, NULL));
    OK(clFinish(rig.queue));
    CHECK(nodes[0]->value == 110 && nodes[2]->value == 112);
}

static void unified(void)
{
    char extensions[8192] = "";
    OK(clGetDeviceInfo(rig.device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL));
    if (!strstr(extensions, "cl_intel_unified_shared_memory")) {
        puts("unsupported");
        return;
    }
    cl_int plain[RIG_COUNT];
    cl_int *host = LOOK_UP(clHostMemAllocINTEL)(rig.context, NULL, RIG_BYTES, 0, NULL);
    cl_int *shared = LOOK_UP(clSharedMemAllocINTEL)(rig.context, rig.device, NULL, RIG_BYTES, 0, NULL);
    cl_int *device = LOOK_UP(clDeviceMemAllocINTEL)(rig.context, rig.device, NULL, RIG_BYTES, 0, NULL);
    clEnqueueMemcpyINTEL_fn copy = LOOK_UP(clEnqueueMemcpyINTEL);
    CHECK(host && shared && device);
    rig_fill(host, RIG_COUNT, 100);
    rig_fill(shared, RIG_COUNT, 0);
    OK(copy(rig.queue, CL_FALSE, device, host, RIG_BYTES, 0, NULL, NULL));
    OK(LOOK_UP(clSetKernelArgMemPointerINTEL)(rig.add, 0, device));
    OK(rig_launch(rig.queue, NULL, NULL));
    OK(copy(rig.queue, CL_TRUE, plain, device, RIG_BYTES, 0, NULL, NULL));
    OK(copy(rig.queue, CL_TRUE, shared, plain, RIG_BYTES, 0, NULL, NULL));
    OK(LOOK_UP(clSetKernelArgMemPointerINTEL)(rig.add, 0, shared));
    OK(rig_launch(rig.queue, NULL, NULL));
    OK(clFinish(rig.queue));
    CHECK(rig_holds(shared, RIG_COUNT, 102));
    OK(LOOK_UP(clMemBlockingFreeINTEL)(rig.context, shared));
}

const struct scenario scenarios[] = {
    {"coarse", coarse},
    {"fine", fine},
    {"halves", halves},
    {"buffer-over-fine", buffer_over_fine},
    {"linked-list", linked_list},
    {"unified", unified},
    {0},
};
