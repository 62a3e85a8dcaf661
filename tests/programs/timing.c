/* Commands to time, and everything by which a program could notice that they are timed. */
#include "rig.h"

#include <semaphore.h>
#include <unistd.h>

static sem_t called;

static cl_uint event_count(cl_event event)
{
    cl_uint count = 0;
    OK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof count, &count, NULL));
    return count;
}

static void show_queue(cl_command_queue queue)
{
    cl_ulong flags = 0;
    cl_queue_properties list[8] = {0};
    size_t size = 99;
    SHOW(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
    SHOW(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size));
    printf("flags %lu, list of %zu bytes: %lu %lu %lu\n", flags, size, list[0], list[1], list[2]);
    SHOW(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, 1, list, NULL));

    cl_event gate = clCreateUserEvent(rig.context, NULL);
    cl_event event = NULL;
    OK(rig_launch(queue, &gate, &event));
    SHOW(event_count(event));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    cl_ulong end = 0;
    SHOW(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    SHOW(end != 0);
    /* pocl keeps one reference, for the buffer that the command used last. */
    for (int tries = 0; event_count(event) > 2 && tries < 5000; tries++)
        usleep(1000); /* the driver's own thread lets go a moment after clFinish returns */
    SHOW(event_count(event));
    OK(clReleaseEvent(event));
    cl_uint count = 0;
    OK(clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof count, &count, NULL));
    SHOW(count);
    OK(clReleaseCommandQueue(queue));
}

static void queries(void)
{
    const cl_queue_properties lists[][3] = {{0},
                                            {CL_QUEUE_PROPERTIES, 0, 0},
                                            {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0},
                                            {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0}};
    show_queue(clCreateCommandQueue(rig.context, rig.device, 0, NULL));
    show_queue(clCreateCommandQueue(rig.context, rig.device, CL_QUEUE_PROFILING_ENABLE, NULL));
    show_queue(clCreateCommandQueueWithProperties(rig.context, rig.device, NULL, NULL));
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        show_queue(clCreateCommandQueueWithProperties(rig.context, rig.device, lists[i], NULL));
}

static void own_times(void)
{
    cl_command_queue queue = clCreateCommandQueue(rig.context, rig.device, CL_QUEUE_PROFILING_ENABLE, NULL);
    for (int i = 0; i < 3; i++) {
        cl_event event = NULL;
        cl_ulong start = 0;
        cl_ulong end = 0;
        OK(rig_launch(queue, NULL, &event));
        OK(clWaitForEvents(1, &event));
        OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
        OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
        printf("%lu\n", end - start);
    }
}

static void many(void)
{
    for (int i = 0; i < 5000; i++)
        OK(rig_launch(rig.queue, NULL, NULL));
    cl_int *mapped = clEnqueueMapBuffer(rig.queue, rig.buffer, CL_TRUE, CL_MAP_READ, 0, RIG_BYTES, 0, NULL, NULL, NULL);
    CHECK(mapped && *mapped == 5000);
    OK(clEnqueueUnmapMemObject(rig.queue, rig.buffer, mapped, 0, NULL, NULL));
    OK(clFinish(rig.queue));
}

static void overtaken(void)
{
    cl_command_queue queue =
        clCreateCommandQueue(rig.context, rig.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    cl_event gate = clCreateUserEvent(rig.context, NULL);
    cl_mem other = clCreateBuffer(rig.context, 0, RIG_BYTES, NULL, NULL);
    OK(clEnqueueFillBuffer(queue, other, "x", 1, 0, RIG_BYTES, 1, &gate, NULL));
    cl_event event = NULL;
    OK(rig_launch(queue, NULL, &event));
    OK(clWaitForEvents(1, &event));
    _exit(0);
}

static void polled(void)
{
    cl_event event = NULL;
    OK(rig_launch(rig.queue, NULL, &event));
    OK(clFlush(rig.queue));
    for (cl_int status = CL_QUEUED; status != CL_COMPLETE; usleep(1000))
        OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    _exit(0);
}

static void failed(void)
{
    cl_event gate = clCreateUserEvent(rig.context, NULL);
    cl_event event = NULL;
    OK(rig_launch(rig.queue, &gate, &event));
    OK(clSetUserEventStatus(gate, -1));
    SHOW(clWaitForEvents(1, &event));
}

static void slow(void)
{
    cl_event gate = clCreateUserEvent(rig.context, NULL);
    OK(rig_launch(rig.queue, &gate, NULL));
    CHECK(getchar() == '\n');
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(rig.queue));
}

static void on_context_gone(cl_context context, void *unused)
{
    (void)context, (void)unused;
    sem_post(&called);
}

/* The program lets go of everything while a command is under way, and then only waits. */
static void abandoned(void)
{
    cl_context context = clCreateContext(NULL, 1, &rig.device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, rig.device, 0, NULL);
    cl_mem buffer = clCreateBuffer(context, 0, 64 << 20, NULL, NULL);
    sem_init(&called, 0, 0);
    OK(clSetContextDestructorCallback(context, on_context_gone, NULL));
    OK(clEnqueueFillBuffer(queue, buffer, "x", 1, 0, 64 << 20, 0, NULL, NULL));
    OK(clReleaseMemObject(buffer));
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
    alarm(60);
    sem_wait(&called);
}

const struct scenario scenarios[] = {{"queries", queries},     {"own_times", own_times}, {"many", many},
                                     {"overtaken", overtaken}, {"polled", polled},       {"failed", failed},
                                     {"slow", slow},           {"abandoned", abandoned}, {0}};
