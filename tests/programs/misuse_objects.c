/* Misuse of objects, kernel arguments, callbacks and failed enqueues, and the correct twins. Some of these crash a real
 * driver, so the tests run them on the mock. */
#include "misuse.h"

#include <pthread.h>
#include <signal.h>

static cl_mem make_buffer(void)
{
    return clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, RIG_BYTES, host, NULL);
}

DEFINE(leak_of_events)
{
    cl_event event = NULL;
    for (int i = 0; i < 20; i++)
        OK(rig_launch(rig.queue, NULL, &event));
    OK(clReleaseEvent(event));
}

DEFINE(leak_by_a_retain)
{
    OK(clRetainMemObject(rig.buffer));
}

DEFINE(good_retain)
{
    OK(clRetainMemObject(rig.buffer) || clReleaseMemObject(rig.buffer));
    OK(clRetainDevice(rig.device) || rig_launch(rig.queue, NULL, NULL));
}

DEFINE(good_failed_creation)
{
    cl_int status = CL_SUCCESS;
    clCreateContextFromType(NULL, CL_DEVICE_TYPE_ACCELERATOR, NULL, NULL, &status);
    CHECK(status == CL_DEVICE_NOT_FOUND);
}

static void CL_CALLBACK leave(cl_event event, cl_int status, void *unused)
{
    (void)event;
    (void)unused;
    exit(status);
}

/* As when a driver calls exit(). */
DEFINE(good_exit_inside_a_call)
{
    cl_event event = *new_event() = clCreateUserEvent(rig.context, NULL);
    OK(clSetEventCallback(event, CL_COMPLETE, leave, NULL) || clSetUserEventStatus(event, CL_COMPLETE));
}

DEFINE(killed)
{
    raise(SIGKILL);
}

DEFINE(use_after_release_in_a_transfer)
{
    cl_mem buffer = make_buffer();
    OK(clReleaseMemObject(buffer));
    clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, 0, RIG_BYTES, host, 0, NULL, NULL);
}

DEFINE(use_after_release_in_a_wait_list)
{
    cl_event event = NULL;
    OK(rig_launch(rig.queue, NULL, &event) || clReleaseEvent(event));
    rig_launch(rig.queue, &event, NULL);
}

static void launch_and_release(bool releases_first)
{
    cl_mem buffer = make_buffer();
    OK(clSetKernelArg(rig.add, 0, sizeof(cl_mem), &buffer));
    if (releases_first)
        OK(clReleaseMemObject(buffer));
    rig_launch(rig.queue, NULL, NULL);
    if (!releases_first)
        OK(clReleaseMemObject(buffer));
}

DEFINE(use_after_release_of_an_argument)
{
    launch_and_release(true);
}

DEFINE(good_release_after_the_launch)
{
    launch_and_release(false);
}

DEFINE(good_handle_from_a_query)
{
    cl_program program = NULL;
    cl_uint count = 0;
    OK(clGetKernelInfo(rig.add, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL));
    OK(clGetProgramInfo(program, CL_PROGRAM_NUM_DEVICES, sizeof count, &count, NULL));
    OK(clRetainProgram(program) || clReleaseProgram(program));
}

DEFINE(double_release_of_a_buffer)
{
    cl_mem buffer = make_buffer();
    OK(clReleaseMemObject(buffer));
    clReleaseMemObject(buffer);
}

DEFINE(double_release_of_svm)
{
    void *svm = clSVMAlloc(rig.context, CL_MEM_READ_WRITE, RIG_BYTES, 0);
    clSVMFree(rig.context, svm);
    clSVMFree(rig.context, svm);
}

static void *set_amount(void *amount)
{
    OK(clSetKernelArg(rig.add, 1, sizeof(cl_int), amount));
    return NULL;
}

static void *launch(void *unused)
{
    OK(rig_launch(rig.queue, NULL, NULL));
    return unused;
}

static void in_a_thread(void *(*function)(void *), void *data)
{
    pthread_t thread;
    OK(pthread_create(&thread, NULL, function, data) || pthread_join(thread, NULL));
}

DEFINE(argument_race_of_two_threads)
{
    set_amount(&(cl_int){2});
    in_a_thread(set_amount, &(cl_int){3});
    launch(NULL);
}

DEFINE(good_same_value_from_two_threads)
{
    set_amount(&(cl_int){2});
    in_a_thread(set_amount, &(cl_int){2});
    launch(NULL);
}

DEFINE(argument_race_in_a_later_round)
{
    set_amount(&(cl_int){2});
    launch(NULL);
    argument_race_of_two_threads_calls();
}

DEFINE(good_same_value_at_the_second_try)
{
    set_amount(&(cl_int){1});
    good_same_value_from_two_threads_calls();
}

DEFINE(uninitialized_read_by_another_argument_from_one_line)
{
    cl_kernel copier = new_copier();
    launch_on(rig.queue, copier, rig.buffer, new_buffer(RIG_BYTES));
    launch_on(rig.queue, copier, new_buffer(RIG_BYTES), rig.buffer);
}

/* As a goroutine does, or threads that share a mutex. */
DEFINE(good_moving_between_threads)
{
    set_amount(&(cl_int){2});
    in_a_thread(launch, NULL);
    in_a_thread(set_amount, &(cl_int){3});
    launch(NULL);
}

static void wait_inside(cl_event event, cl_int status, void *unused)
{
    (void)event, (void)status, (void)unused;
    clFinish(other);
}

static void enqueue_inside(cl_event event, cl_int status, void *unused)
{
    (void)unused;
    CHECK(status_of(event) == status);
    OK(rig_launch(other, NULL, NULL) || clFlush(other));
}

/* The program has let go of the event by the time of its callback. */
static void call_back(void (*callback)(cl_event, cl_int, void *))
{
    cl_event gate = *new_event() = clCreateUserEvent(rig.context, NULL);
    cl_event event = NULL;
    OK(rig_launch(rig.queue, &gate, &event) || clSetEventCallback(event, CL_COMPLETE, callback, NULL));
    OK(clReleaseEvent(event) || clSetUserEventStatus(gate, CL_COMPLETE) || clFinish(rig.queue));
}

DEFINE(blocking_in_callback_by_finish)
{
    call_back(wait_inside);
}

DEFINE(good_enqueue_in_a_callback)
{
    call_back(enqueue_inside);
}

static cl_int read_too_much(cl_event *event)
{
    return clEnqueueReadBuffer(rig.queue, rig.buffer, CL_FALSE, 4, RIG_BYTES, host, 0, NULL, event);
}

DEFINE(unset_event_that_is_null)
{
    cl_event event = NULL;
    read_too_much(&event);
    clWaitForEvents(1, &event);
}

DEFINE(unset_event_that_is_stale)
{
    cl_event event = NULL;
    OK(rig_launch(rig.queue, NULL, &event) || clReleaseEvent(event));
    read_too_much(&event);
    rig_launch(rig.queue, &event, NULL);
}

DEFINE(good_failure_that_is_handled)
{
    cl_event *event = new_event();
    CHECK(read_too_much(event) == CL_INVALID_VALUE);
    OK(rig_launch(rig.queue, NULL, event) || clWaitForEvents(1, event));
}

const struct scenario scenarios[] = {
    SCENARIO(leak_of_events),
    SCENARIO(leak_by_a_retain),
    SCENARIO(good_retain),
    SCENARIO(good_failed_creation),
    SCENARIO(good_exit_inside_a_call),
    SCENARIO(killed),
    SCENARIO(use_after_release_in_a_transfer),
    SCENARIO(use_after_release_in_a_wait_list),
    SCENARIO(use_after_release_of_an_argument),
    SCENARIO(good_release_after_the_launch),
    SCENARIO(good_handle_from_a_query),
    SCENARIO(double_release_of_a_buffer),
    SCENARIO(double_release_of_svm),
    SCENARIO(argument_race_of_two_threads),
    SCENARIO(good_same_value_from_two_threads),
    SCENARIO(argument_race_in_a_later_round),
    SCENARIO(good_same_value_at_the_second_try),
    SCENARIO(uninitialized_read_by_another_argument_from_one_line),
    SCENARIO(good_moving_between_threads),
    SCENARIO(blocking_in_callback_by_finish),
    SCENARIO(good_enqueue_in_a_callback),
    SCENARIO(unset_event_that_is_null),
    SCENARIO(unset_event_that_is_stale),
    SCENARIO(good_failure_that_is_handled),
    {0},
};
