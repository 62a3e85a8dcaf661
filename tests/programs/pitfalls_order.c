/* Programs that count on commands running early, in order, and on the host's own memory. */
#include "pitfalls.h"

#include <pthread.h>
#include <semaphore.h>

static cl_command_queue new_queue(cl_command_queue_properties flags)
{
    return clCreateCommandQueue(rig.context, rig.device, flags, NULL);
}

static void fill(cl_command_queue queue, cl_event *event)
{
    OK(clEnqueueFillBuffer(queue, rig.buffer, &(cl_int){7}, sizeof(cl_int), 0, RIG_BYTES, 0, NULL, event));
}

static void expect_and_release(cl_int value, cl_command_queue queue)
{
    CHECK(first_value(rig.queue, rig.buffer) == value);
    if (queue)
        OK(clReleaseCommandQueue(queue));
    release_rig();
}

static void two_queues(void)
{
    cl_command_queue other = new_queue(0);
    fill(other, NULL);
    do_other_work();
    if (is_fixed())
        OK(clFinish(other));
    expect_and_release(7, other);
}

static void out_of_order_queue(void)
{
    cl_command_queue queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    fill(queue, NULL);
    do_other_work();
    if (is_fixed())
        OK(clEnqueueBarrierWithWaitList(queue, NO_EVENTS));
    OK(rig_launch(queue, NULL, NULL));
    OK(clFinish(queue));
    expect_and_release(8, queue);
}

static void blocking_write_taken_as_complete(void)
{
    cl_command_queue other = new_queue(0);
    OK(clEnqueueWriteBuffer(other, rig.buffer, CL_TRUE, 0, sizeof(cl_int), &(cl_int){7}, NO_EVENTS));
    if (is_fixed())
        OK(clFinish(other));
    expect_and_release(7, other);
}

static void source_reused(void)
{
    cl_int source = 7;
    OK(clEnqueueWriteBuffer(rig.queue, rig.buffer, is_fixed(), 0, sizeof source, &source, NO_EVENTS));
    OK(clFlush(rig.queue));
    do_other_work();
    source = 9;
    expect_and_release(7, NULL);
}

static void result_used_early(void)
{
    cl_int result = 7;
    OK(clEnqueueReadBuffer(rig.queue, rig.buffer, is_fixed(), 0, sizeof result, &result, NO_EVENTS));
    do_other_work();
    CHECK(result == 0);
    release_rig();
}

static void polling_without_flush(void)
{
    cl_event event = NULL;
    fill(rig.queue, &event);
    if (is_fixed())
        OK(clFlush(rig.queue));
    for (cl_int status = CL_QUEUED; status != CL_COMPLETE; usleep(1000))
        OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    OK(clReleaseEvent(event));
    expect_and_release(7, NULL);
}

static void waiting_without_flush(void)
{
    cl_command_queue other = new_queue(0);
    cl_event event = NULL;
    fill(other, &event);
    if (is_fixed())
        OK(clFlush(other));
    OK(rig_launch(rig.queue, &event, NULL));
    OK(clReleaseEvent(event));
    expect_and_release(8, other);
}

static void kernel_on_mapped_buffer(void)
{
    cl_int *mapped = clEnqueueMapBuffer(rig.queue, rig.buffer, CL_TRUE, CL_MAP_WRITE, 0, RIG_BYTES, NO_EVENTS, NULL);
    mapped[0] = 7;
    if (!is_fixed())
        OK(rig_launch(rig.queue, NULL, NULL));
    OK(clEnqueueUnmapMemObject(rig.queue, rig.buffer, mapped, NO_EVENTS));
    if (is_fixed())
        OK(rig_launch(rig.queue, NULL, NULL));
    expect_and_release(8, NULL);
}

static void *set_amount(void *kernel)
{
    OK(clSetKernelArg(kernel, 1, sizeof(cl_int), &(cl_int){5}));
    return NULL;
}

/* Nothing here checks the sum, as a test often does not. */
static void shared_kernel(void)
{
    cl_kernel others = is_fixed() ? clCloneKernel(rig.add, NULL) : rig.add;
    pthread_t thread;
    OK(clSetKernelArg(rig.add, 1, sizeof(cl_int), &(cl_int){3}));
    CHECK(pthread_create(&thread, NULL, set_amount, others) == 0 && pthread_join(thread, NULL) == 0);
    OK(rig_launch(rig.queue, NULL, NULL));
    OK(clFinish(rig.queue));
    if (is_fixed())
        OK(clReleaseKernel(others));
    release_rig();
}

static sem_t called;

static void CL_CALLBACK on_filled(cl_event event, cl_int status, void *idle_queue)
{
    (void)event, (void)status;
    OK(is_fixed() ? clFlush(idle_queue) : clFinish(idle_queue));
    sem_post(&called);
}

static void blocking_in_callback(void)
{
    cl_command_queue other = new_queue(0);
    cl_event event = NULL;
    sem_init(&called, 0, 0);
    fill(rig.queue, &event);
    OK(clSetEventCallback(event, CL_COMPLETE, on_filled, other));
    OK(clFlush(rig.queue));
    sem_wait(&called);
    OK(clReleaseEvent(event));
    expect_and_release(7, other);
}

const struct scenario scenarios[] = {
    {"two_queues", two_queues},
    {"out_of_order_queue", out_of_order_queue},
    {"blocking_write_taken_as_complete", blocking_write_taken_as_complete},
    {"source_reused", source_reused},
    {"result_used_early", result_used_early},
    {"polling_without_flush", polling_without_flush},
    {"waiting_without_flush", waiting_without_flush},
    {"kernel_on_mapped_buffer", kernel_on_mapped_buffer},
    {"shared_kernel", shared_kernel},
    {"blocking_in_callback", blocking_in_callback},
    {0},
};
