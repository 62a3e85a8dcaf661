/* Prints what a program sees of injected faults. */
#include "rig.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SAY(...) (printf(__VA_ARGS__), putchar('\n'))

enum { KIB = 1024 };

static cl_mem make_buffer(size_t bytes, cl_int *status)
{
    return clCreateBuffer(rig.context, 0, bytes, NULL, status);
}

static cl_int first_value(void)
{
    cl_int value = -1;
    OK(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
    return value;
}

static cl_int status_of(cl_event event)
{
    cl_int status = 99;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

/* Prints the numbers of the calls that fail. */
static void finishes(void)
{
    for (int i = 1; i <= 200; i++)
        if (clFinish(rig.queue) != CL_SUCCESS)
            printf("%d ", i);
    putchar('\n');
}

static void kinds(void)
{
    cl_int status = 1;
    cl_mem buffer = make_buffer(KIB, &status);
    SAY("buffer %d %d", buffer != NULL, status);
    SAY("svm %d", clSVMAlloc(rig.context, CL_MEM_READ_WRITE, KIB, 0) != NULL);
    cl_event event = (cl_event)&rig;
    status = rig_launch(rig.queue, NULL, &event);
    SAY("launch %d %s", status, event == (cl_event)&rig ? "untouched" : "set");
    SAY("value %d", first_value());
}

static void kernels(void)
{
    cl_program program = rig_build("kernel void sub(global int *data) { data[0] -= 10; }", "");
    cl_int status = CL_SUCCESS;
    cl_kernel sub = clCreateKernel(program, "sub", &status);
    SAY("create %d", status);
    if (!sub)
        return;
    OK(clSetKernelArg(sub, 0, sizeof(cl_mem), &rig.buffer));
    for (int i = 0; i < 2; i++) {
        SAY("add %d", rig_launch(rig.queue, NULL, NULL));
        SAY("sub %d", clEnqueueNDRangeKernel(rig.queue, sub, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
    }
    SAY("value %d", first_value());
}

static void CL_CALLBACK note_status(cl_event event, cl_int status, void *place)
{
    (void)event;
    *(_Atomic cl_int *)place = status;
}

static void late(void)
{
    static _Atomic cl_int heard = 99;
    cl_event gate = clCreateUserEvent(rig.context, NULL);
    cl_event first = NULL;
    cl_event second = NULL;
    cl_event read = NULL;
    cl_int value = -1;
    SAY("accepted %d", rig_launch(rig.queue, &gate, &first));
    OK(clSetEventCallback(first, CL_COMPLETE, note_status, (void *)&heard));
    SAY("pending %d", status_of(first) > CL_COMPLETE);
    OK(rig_launch(rig.queue, &first, &second));
    OK(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_FALSE, 0, sizeof value, &value, 1, &second, &read));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    SAY("wait %d", clWaitForEvents(1, &read));
    SAY("statuses %d %d value %d", status_of(first), status_of(second), value);
    cl_command_type type = 0;
    OK(clGetEventInfo(first, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    CHECK(type == CL_COMMAND_NDRANGE_KERNEL);
    SAY("blocking %d", clEnqueueReadBuffer(rig.queue, rig.buffer, CL_TRUE, 0, sizeof value, &value, 1, &first, NULL));
    while (heard == 99)
        usleep(1000);
    SAY("callback %d", heard);
    for (cl_event *each = (cl_event[]){gate, first, second, read, NULL}; *each; each++)
        OK(clReleaseEvent(*each));
    /* These get the addresses of the failed ones. */
    for (int i = 0; i < 20; i++) {
        OK(rig_launch(rig.queue, NULL, &first));
        OK(clWaitForEvents(1, &first));
        OK(clReleaseEvent(first));
    }
    SAY("value %d", first_value());
}

static void late_transfers(void)
{
    static const cl_int seven = 7;
    cl_event event = NULL;
    OK(clEnqueueWriteBuffer(rig.queue, rig.buffer, CL_FALSE, 0, sizeof seven, &seven, 0, NULL, &event));
    SAY("write %d", clWaitForEvents(1, &event));
    void *mapped =
        clEnqueueMapBuffer(rig.queue, rig.buffer, CL_FALSE, CL_MAP_READ, 0, RIG_BYTES, 0, NULL, &event, NULL);
    SAY("map %d %d", mapped != NULL, clWaitForEvents(1, &event));
    OK(clEnqueueUnmapMemObject(rig.queue, rig.buffer, mapped, 0, NULL, NULL));
    SAY("blocking %d", clEnqueueWriteBuffer(rig.queue, rig.buffer, CL_TRUE, 0, sizeof seven, &seven, 0, NULL, NULL));
    SAY("value %d", first_value());
}

static cl_int fill(cl_mem buffer)
{
    return clEnqueueFillBuffer(rig.queue, buffer, &(cl_int){0}, sizeof(cl_int), 0, RIG_BYTES, 0, NULL, NULL);
}

static cl_mem make_part(cl_mem buffer)
{
    return clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, RIG_BYTES}, NULL);
}

static void first_use(void)
{
    cl_int status = 1;
    cl_mem buffer = make_buffer(KIB, &status);
    SAY("create %d", status);
    SAY("fill %d", fill(buffer));
    SAY("part %d", fill(make_part(buffer)));
    OK(clSetKernelArg(rig.add, 0, sizeof(cl_mem), &buffer));
    SAY("launch %d", rig_launch(rig.queue, NULL, NULL));
    OK(clSetKernelArg(rig.add, 0, sizeof(cl_mem), &rig.buffer));
    SAY("other %d", rig_launch(rig.queue, NULL, NULL));
    SAY("value %d", first_value());
}

static cl_mem try_buffer(const char *name, size_t bytes)
{
    cl_int status = 1;
    cl_mem buffer = make_buffer(bytes, &status);
    SAY("%s %d %d", name, status, buffer ? fill(buffer) : 0);
    return buffer;
}

/* For a budget of 100K, of which the rig has taken a little. */
static void budget(void)
{
    cl_mem first = try_buffer("first", (size_t)60 * KIB);
    try_buffer("second", (size_t)60 * KIB);
    cl_mem part = make_part(first);
    OK(clReleaseMemObject(first));
    try_buffer("held", (size_t)60 * KIB);
    OK(clReleaseMemObject(part));
    OK(clReleaseMemObject(try_buffer("freed", (size_t)60 * KIB)));
    cl_int status = 1;
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 256, .image_height = 256};
    clCreateImage(rig.context, 0, &(cl_image_format){CL_RGBA, CL_UNORM_INT8}, &shape, NULL, &status);
    SAY("image %d", status);
    void *svm = clSVMAlloc(rig.context, CL_MEM_READ_WRITE, (size_t)60 * KIB, 0);
    SAY("svm %d %d", svm != NULL, clSVMAlloc(rig.context, CL_MEM_READ_WRITE, (size_t)60 * KIB, 0) != NULL);
    clSVMFree(rig.context, svm);
    try_buffer("last", (size_t)60 * KIB);
    OK(clFinish(rig.queue));
}

static void lost(void)
{
    cl_device_id devices[2] = {NULL};
    OK(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_ALL, 2, devices, NULL));
    for (int i = 0; i < 3; i++)
        SAY("launch %d", rig_launch(rig.queue, NULL, NULL));
    cl_int status = 1;
    make_buffer(KIB, &status);
    SAY("finish %d buffer %d", clFinish(rig.queue), status);
    for (int i = 0; i < 2 && devices[i]; i++) {
        cl_bool is_available = 9;
        OK(clGetDeviceInfo(devices[i], CL_DEVICE_AVAILABLE, sizeof is_available, &is_available, NULL));
        clCreateContext(NULL, 1, &devices[i], NULL, NULL, &status);
        SAY("available %u context %d", is_available, status);
    }
    SAY("release %d", clReleaseMemObject(rig.buffer));
}

static void CL_CALLBACK note_build(cl_program program, void *place)
{
    (void)program;
    *(_Atomic int *)place += 1;
}

static void build(void)
{
    static _Atomic int callbacks;
    const char *source = "kernel void nothing(void) {}";
    cl_program program = clCreateProgramWithSource(rig.context, 1, &source, NULL, NULL);
    for (int i = 0; i < 2; i++) {
        cl_int status = clBuildProgram(program, 0, NULL, "", i ? NULL : note_build, (void *)(i ? NULL : &callbacks));
        cl_build_status state = 1;
        char log[4096] = "";
        OK(clGetProgramBuildInfo(program, rig.device, CL_PROGRAM_BUILD_STATUS, sizeof state, &state, NULL));
        OK(clGetProgramBuildInfo(program, rig.device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
        SAY("build %d state %d callbacks %d log %d", status, state, callbacks, strstr(log, "cltap") != NULL);
    }
}

static void *finish_often(void *failures)
{
    for (int i = 0; i < 1000; i++)
        *(_Atomic int *)failures += clFinish(rig.queue) != CL_SUCCESS;
    return NULL;
}

static void threads(void)
{
    _Atomic int failures = 0;
    pthread_t all[4];
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&all[i], NULL, finish_often, (void *)&failures) == 0);
    for (int i = 0; i < 4; i++)
        pthread_join(all[i], NULL);
    SAY("%d", failures);
}

static void child_crashes(void)
{
    if (fork() == 0) {
        clFinish(rig.queue);
        abort();
    }
    wait(NULL);
    abort();
}

const struct scenario scenarios[] = {
    {"finishes", finishes},
    {"kinds", kinds},
    {"kernels", kernels},
    {"late", late},
    {"late_transfers", late_transfers},
    {"first_use", first_use},
    {"budget", budget},
    {"lost", lost},
    {"build", build},
    {"threads", threads},
    {"child_crashes", child_crashes},
    {0},
};
