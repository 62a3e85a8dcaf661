/* Runs to compare with each other. VARIANT holds the words that make one depart from the plain run. */
#include "rig.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static bool is(const char *word)
{
    const char *variant = getenv("VARIANT");
    return variant && strstr(variant, word);
}

static void set_amount(cl_kernel kernel, cl_int amount)
{
    OK(clSetKernelArg(kernel, 1, sizeof amount, &amount));
}

static cl_mem make_buffer(size_t bytes, cl_int first)
{
    cl_mem buffer = clCreateBuffer(rig.context, 0, bytes, NULL, NULL);
    cl_int values[RIG_COUNT];
    rig_fill(values, RIG_COUNT, first);
    OK(clEnqueueWriteBuffer(rig.queue, buffer, CL_TRUE, 0, RIG_BYTES, values, 0, NULL, NULL));
    return buffer;
}

static void loop(void)
{
    enum { BUFFERS = 3, ROUNDS = 60 };
    if (is("extra"))
        make_buffer(RIG_BYTES, 0);
    cl_mem buffers[BUFFERS];
    for (int i = 0; i < BUFFERS; i++)
        buffers[i] = make_buffer(i == 1 && is("larger") ? 2 * RIG_BYTES : RIG_BYTES, i == 2 && is("data"));
    for (int i = 0; i < ROUNDS; i++) {
        if (i == 20 && is("inserted"))
            OK(clEnqueueMarkerWithWaitList(rig.queue, 0, NULL, &(cl_event){0}));
        if (is("flushes"))
            OK(clFlush(rig.queue));
        OK(clSetKernelArg(rig.add, 0, sizeof(cl_mem), &buffers[(i + (i == 30 && is("swapped"))) % BUFFERS]));
        set_amount(rig.add, i == 40 && is("amount") ? -1 : is("shifted") ? 1000 + i : i);
        cl_event event = NULL;
        OK(rig_launch(rig.queue, NULL, &event));
        OK(clReleaseEvent(event));
    }
    cl_int values[RIG_COUNT];
    OK(clEnqueueReadBuffer(rig.queue, buffers[2], CL_FALSE, 0, RIG_BYTES, values, 0, NULL, NULL));
    OK(clFinish(rig.queue));
    for (int i = 0; i < BUFFERS; i++)
        OK(clReleaseMemObject(buffers[i]));
}

/* Longer than what is held in memory, and than the search for an anchor. */
static void many(void)
{
    for (int i = 0; i < 100000; i++) {
        for (int j = 0; i == 500 && is("block") && j < 70000; j++)
            OK(clFlush(rig.queue));
        set_amount(rig.add, is("shifted") ? -1 - i : i);
    }
}

static void source(void)
{
    char text[512];
    snprintf(text, sizeof text, "/* %300s */ kernel void k(global int *p) { *p = %d; } // ;=1+1 \"\t\xff", "",
             is("edited") ? 42 : 41);
    const char *strings = text;
    CHECK(clCreateProgramWithSource(rig.context, 1, &strings, NULL, NULL) != NULL);
}

static void *work(void *data)
{
    sem_t *turns = data;
    sem_wait(&turns[0]);
    cl_mem buffer = clCreateBuffer(rig.context, 0, RIG_BYTES, NULL, NULL);
    OK(clSetKernelArg(rig.add, 0, sizeof(cl_mem), &buffer));
    sem_post(&turns[1]);
    return buffer;
}

/* Workers that do the same, in one order or the other. */
static void threads(void)
{
    enum { WORKERS = 3 };
    pthread_t ids[WORKERS];
    sem_t turns[WORKERS][2];
    for (int i = 0; i < WORKERS; i++) {
        sem_init(&turns[i][0], 0, 0);
        sem_init(&turns[i][1], 0, 0);
        pthread_create(&ids[i], NULL, work, turns[i]);
    }
    if (is("reversed"))
        make_buffer(RIG_BYTES, 0);
    for (int i = 0; i < WORKERS; i++) {
        sem_t *turn = turns[is("reversed") ? WORKERS - 1 - i : i];
        sem_post(&turn[0]);
        sem_wait(&turn[1]);
    }
    if (!is("reversed"))
        make_buffer(RIG_BYTES, 0);
    for (int i = 0; i < WORKERS; i++) {
        void *buffer = NULL;
        pthread_join(ids[i], &buffer);
        OK(clReleaseMemObject(buffer));
    }
}

static cl_int status_of(cl_event event)
{
    cl_int status = 0;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

static void polling(void)
{
    cl_command_queue queue = clCreateCommandQueue(rig.context, rig.device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_event events[2];
    for (int i = 0; i < 2; i++)
        OK(rig_launch(queue, NULL, &events[i]));
    OK(clFlush(queue));
    if (is("late"))
        usleep(100000);
    for (int least = is("late") ? 1 : 50; least > 0 || status_of(events[0]) + status_of(events[1]) > 0; least--) {
        status_of(events[0]);
        status_of(events[1]);
        OK(clFlush(queue));
    }
    cl_ulong end = 0;
    OK(clGetEventProfilingInfo(events[1], CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
}

static atomic_int called;

static void CL_CALLBACK on_end(cl_event event, cl_int status, void *data)
{
    (void)status, (void)data;
    OK(clRetainEvent(event));
    called++;
}

/* Each launch is on a queue of its own, and they are let go in one order or the other. */
static void callbacks(void)
{
    cl_event gates[2];
    for (int i = 0; i < 2; i++) {
        cl_event event = NULL;
        gates[i] = clCreateUserEvent(rig.context, NULL);
        cl_command_queue queue = clCreateCommandQueue(rig.context, rig.device, 0, NULL);
        OK(clEnqueueMarkerWithWaitList(queue, 1, &gates[i], &event));
        OK(clSetEventCallback(event, CL_COMPLETE, on_end, NULL));
        OK(clFlush(queue));
    }
    for (int i = 0; i < 2; i++) {
        OK(clSetUserEventStatus(gates[is("reversed") ? 1 - i : i], CL_COMPLETE));
        while (called <= i)
            usleep(1000);
    }
}

static void CL_CALLBACK nap(void *microseconds)
{
    usleep(*(unsigned *)microseconds);
}

static void enqueue_nap(cl_command_queue queue, unsigned microseconds, cl_uint waits, const cl_event *list,
                        cl_event *event)
{
    OK(clEnqueueNativeKernel(queue, nap, &microseconds, sizeof microseconds, 0, NULL, NULL, waits, list, event));
}

/* Two commands that overlap behind a user event, and one that waits for both. */
static void graph(void)
{
    cl_command_queue queue =
        clCreateCommandQueue(rig.context, rig.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    cl_event gate = clCreateUserEvent(rig.context, NULL);
    cl_event naps[2];
    for (int i = 0; i < 2; i++)
        enqueue_nap(queue, 100000, 1, &gate, &naps[i]);
    cl_event last = NULL;
    size_t size = RIG_COUNT;
    OK(clEnqueueNDRangeKernel(queue, rig.add, 1, NULL, &size, NULL, 2, naps, &last));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &last));
    OK(clFinish(queue));
    OK(clReleaseMemObject(make_buffer(1000, 0)));
}

static void CL_CALLBACK die(void *data)
{
    (void)data;
    usleep(100000);
    kill(getpid(), SIGKILL);
}

static void crash(void)
{
    OK(rig_launch(rig.queue, NULL, NULL));
    OK(clFinish(rig.queue));
    OK(clEnqueueNativeKernel(rig.queue, die, &(int){0}, sizeof(int), 0, NULL, NULL, 0, NULL, NULL));
    clFinish(rig.queue);
}

static void work_on_device(void)
{
    cl_program program =
        rig_build("kernel void spin(global volatile int *p) { for (int i = 0; i < p[1]; i++) p[0] += i; }", "");
    cl_kernel spin = clCreateKernel(program, "spin", NULL);
    OK(clSetKernelArg(spin, 0, sizeof(cl_mem), &rig.buffer));
    cl_int values[] = {0, is("slow") ? 20000000 : 1000};
    OK(clEnqueueWriteBuffer(rig.queue, rig.buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    for (int i = 0; i < 9; i++)
        OK(clEnqueueTask(rig.queue, spin, 0, NULL, NULL));
    OK(clFinish(rig.queue));
}

/* What a new buffer holds is the driver's secret. */
static void unwritten(void)
{
    for (int i = 0; i < 2; i++) {
        cl_mem buffer = clCreateBuffer(rig.context, 0, RIG_BYTES, NULL, NULL);
        cl_int values[RIG_COUNT];
        OK(clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, 0, RIG_BYTES, values, 0, NULL, NULL));
    }
}

static void structure(void)
{
    struct {
        void *pointer;
        cl_int width, height;
    } value = {&value, is("wider") ? 200 : 100, 30000};
    CHECK(clSetKernelArg(rig.add, 1, sizeof value, &value) == CL_INVALID_ARG_SIZE);
}

static void ranked(void)
{
    const char *rank = getenv("PMI_RANK");
    set_amount(rig.add, (cl_int)strtol(rank ? rank : "0", NULL, 10) + is("amount"));
}

const struct scenario scenarios[] = {
    {"loop", loop},
    {"many", many},
    {"source", source},
    {"threads", threads},
    {"polling", polling},
    {"callbacks", callbacks},
    {"graph", graph},
    {"crash", crash},
    {"work", work_on_device},
    {"unwritten", unwritten},
    {"structure", structure},
    {"ranked", ranked},
    {0},
};
