/* Races and missing flushes, and their correct twins. */
#include "misuse.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

DEFINE(race_of_two_queues)
{
    OK(rig_launch(rig.queue, NULL, NULL)); /* the launch */
    read_on(other, rig.buffer, NULL);
}

DEFINE(race_repeated)
{
    for (int i = 0; i < 5; i++) {
        OK(rig_launch(rig.queue, NULL, NULL));
        read_on(other, rig.buffer, NULL);
        OK(clFinish(rig.queue));
    }
}

DEFINE(race_out_of_order)
{
    OK(rig_launch(unordered, NULL, NULL) || rig_launch(unordered, NULL, NULL));
}

DEFINE(race_past_a_marker)
{
    OK(rig_launch(unordered, NULL, NULL) || clEnqueueMarkerWithWaitList(unordered, 0, NULL, NULL));
    read_on(unordered, rig.buffer, NULL);
}

DEFINE(race_after_a_flush)
{
    OK(rig_launch(rig.queue, NULL, NULL) || clFlush(rig.queue) || rig_launch(other, NULL, NULL));
}

static void write_blocking(void)
{
    OK(clEnqueueWriteBuffer(rig.queue, rig.buffer, CL_TRUE, 0, RIG_BYTES, host, 0, NULL, NULL));
}

DEFINE(doubt_race_with_a_blocking_write)
{
    write_blocking();
    OK(rig_launch(other, NULL, NULL));
}

DEFINE(good_blocking_write_finished)
{
    write_blocking();
    OK(clFinish(rig.queue) || rig_launch(other, NULL, NULL));
}

DEFINE(good_event)
{
    cl_event *launched = new_event();
    OK(rig_launch(rig.queue, NULL, launched) || clFlush(rig.queue));
    read_on(other, rig.buffer, launched);
}

DEFINE(good_events_through_a_third_queue)
{
    cl_event *first = new_event();
    cl_event *second = new_event();
    OK(rig_launch(rig.queue, NULL, NULL) || clEnqueueMarker(rig.queue, first));
    OK(clEnqueueMarkerWithWaitList(unordered, 1, first, second) || clFlush(rig.queue) || clFlush(unordered));
    OK(clEnqueueBarrierWithWaitList(other, 1, second, NULL));
    read_on(other, rig.buffer, NULL);
}

DEFINE(good_barrier_and_marker)
{
    cl_event *marked = new_event();
    OK(rig_launch(unordered, NULL, NULL) || clEnqueueBarrier(unordered) || rig_launch(unordered, NULL, NULL));
    OK(clEnqueueMarkerWithWaitList(unordered, 0, NULL, marked));
    read_on(unordered, rig.buffer, marked);
}

DEFINE(good_host_waits)
{
    cl_event *launched = new_event();
    OK(rig_launch(unordered, NULL, NULL) || clFinish(unordered));
    OK(rig_launch(other, NULL, launched) || clWaitForEvents(1, launched) || rig_launch(rig.queue, NULL, NULL));
    read_on(rig.queue, rig.buffer, NULL);
    OK(rig_launch(other, NULL, NULL));
}

DEFINE(good_poll)
{
    cl_event *launched = new_event();
    OK(rig_launch(rig.queue, NULL, launched) || clFlush(rig.queue));
    while (status_of(*launched) != CL_COMPLETE)
        usleep(200);
    read_on(other, rig.buffer, NULL);
}

static void post(cl_event event, cl_int status, void *semaphore)
{
    (void)event, (void)status;
    sem_post(semaphore);
}

DEFINE(good_callback)
{
    static sem_t done;
    cl_event *launched = new_event();
    sem_init(&done, 0, 0);
    OK(rig_launch(rig.queue, NULL, launched) || clSetEventCallback(*launched, CL_COMPLETE, post, &done));
    OK(clFlush(rig.queue) || sem_wait(&done));
    read_on(other, rig.buffer, NULL);
}

DEFINE(good_callback_long_after_the_release)
{
    enum { MORE_THAN_READERS_KEEP = 33000 };
    static sem_t done;
    cl_event gate = *new_event() = clCreateUserEvent(rig.context, NULL);
    cl_event launched = NULL;
    sem_init(&done, 0, 0);
    OK(rig_launch(rig.queue, &gate, &launched) || clSetEventCallback(launched, CL_COMPLETE, post, &done));
    OK(clReleaseEvent(launched));
    for (size_t i = 0; i < MORE_THAN_READERS_KEEP; i++)
        OK(clReleaseEvent(clCreateUserEvent(rig.context, NULL)));
    OK(clFlush(rig.queue) || clSetUserEventStatus(gate, CL_COMPLETE) || sem_wait(&done));
    read_on(other, rig.buffer, NULL);
}

/* Two rows of 8 bytes, with a gap of 8 between them. */
static void fill_beside_gated_rows(size_t offset)
{
    static const size_t origin[3], region[3] = {8, 2, 1};
    cl_event gate = *new_event() = clCreateUserEvent(rig.context, NULL);
    OK(clEnqueueWriteBufferRect(other, rig.buffer, CL_FALSE, origin, origin, region, 16, 0, 0, 0, host, 1, &gate,
                                NULL));
    fill_on(rig.queue, rig.buffer, offset, 8);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
}

DEFINE(good_between_gated_rows)
{
    fill_beside_gated_rows(8);
}

DEFINE(race_with_a_gated_row)
{
    fill_beside_gated_rows(16);
}

/* The gated launch is enqueued first, and runs second. */
static void launch_around_a_gate(bool waits)
{
    cl_event gate = *new_event() = clCreateUserEvent(rig.context, NULL);
    OK(rig_launch(other, &gate, NULL) || rig_launch(rig.queue, NULL, NULL));
    OK(waits ? clFinish(rig.queue) : clFlush(rig.queue));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
}

DEFINE(race_past_a_user_event)
{
    launch_around_a_gate(false);
}

DEFINE(good_user_event)
{
    launch_around_a_gate(true);
}

static void fill_two_parts(size_t second_origin)
{
    cl_mem whole = new_buffer(4096);
    cl_mem part =
        keep(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){1024, 1024}, NULL));
    fill_on(rig.queue, part, 0, 1024);
    fill_on(other, whole, second_origin, 1024);
}

DEFINE(race_through_a_sub_buffer)
{
    fill_two_parts(2044);
}

DEFINE(good_beside_a_sub_buffer)
{
    fill_two_parts(2048);
}

DEFINE(race_through_an_image)
{
    cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = RIG_COUNT, .buffer = rig.buffer};
    cl_mem image = keep(clCreateImage(rig.context, 0, &(cl_image_format){CL_RGBA, CL_UNORM_INT8}, &desc, NULL, NULL));
    fill_on(rig.queue, rig.buffer, 16, 4);
    OK(clEnqueueReadImage(other, image, CL_TRUE, (size_t[]){4, 0, 0}, (size_t[]){1, 1, 1}, 0, 0, host, 0, NULL, NULL));
}

static void write_two_columns(size_t second_column)
{
    size_t columns[] = {0, second_column};
    for (size_t i = 0; i < 2; i++)
        OK(clEnqueueWriteBufferRect(unordered, rig.buffer, CL_FALSE, (size_t[]){columns[i], 0, 0}, (size_t[]){0, 0, 0},
                                    (size_t[]){16, 8, 1}, 32, 0, 0, 0, host, 0, NULL, NULL));
}

DEFINE(race_of_columns)
{
    write_two_columns(15);
}

DEFINE(good_columns)
{
    write_two_columns(16);
}

static void share_an_input(cl_kernel kernel)
{
    launch_on(rig.queue, kernel, rig.buffer, new_buffer(RIG_BYTES));
    launch_on(other, kernel, rig.buffer, new_buffer(RIG_BYTES));
}

DEFINE(good_const_input)
{
    share_an_input(new_copier());
}

DEFINE(good_input_without_const)
{
    share_an_input(new_kernel("kernel void k(global int *a, global int *b) { b[get_global_id(0)] = a[0] + 1; }",
                              "-cl-kernel-arg-info"));
}

DEFINE(race_without_parameter_information)
{
    share_an_input(new_kernel("kernel void k(global int *a, global int *b) { a[get_global_id(0)] = 1; }", "-w"));
}

static void launch_two_parts(size_t second_offset)
{
    for (size_t i = 0; i < 2; i++)
        OK(clEnqueueNDRangeKernel(unordered, rig.add, 1, &(size_t){i * second_offset}, &(size_t){RIG_COUNT / 2}, NULL,
                                  0, NULL, NULL));
}

DEFINE(good_halves)
{
    launch_two_parts(RIG_COUNT / 2);
}

DEFINE(race_of_halves_that_overlap)
{
    launch_two_parts(RIG_COUNT / 2 - 1);
}

static void launch_with_two_values(const char *body, cl_mem buffer)
{
    char source[200];
    snprintf(source, sizeof source, "kernel void k(global int *a, int n) { int i = get_global_id(0); %s }", body);
    cl_kernel kernel = new_kernel(source, "");
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    for (cl_int n = 0; n < 2; n++)
        OK(clSetKernelArg(kernel, 1, sizeof n, &n) ||
           clEnqueueNDRangeKernel(unordered, kernel, 1, NULL, &(size_t){RIG_COUNT}, NULL, 0, NULL, NULL));
}

DEFINE(doubt_race_of_two_slots)
{
    launch_with_two_values("a[n] = 1;", new_buffer(8));
}

DEFINE(doubt_race_of_odd_and_even)
{
    launch_with_two_values("if (i % 2 == n) a[i] = 1;", rig.buffer);
}

DEFINE(good_launch_below_a_bound_of_zero)
{
    launch_with_two_values("if (i < n) a[i] = 1;", rig.buffer);
}

DEFINE(missing_flush_between_queues)
{
    cl_event *launched = new_event();
    OK(rig_launch(rig.queue, NULL, launched) || rig_launch(other, launched, NULL) || clFinish(other));
}

DEFINE(missing_flush_before_polling)
{
    cl_event gate = *new_event() = clCreateUserEvent(rig.context, NULL);
    cl_event *launched = new_event();
    OK(rig_launch(rig.queue, &gate, launched));
    CHECK(status_of(*launched) != CL_COMPLETE);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    while (status_of(*launched) != CL_COMPLETE)
        usleep(200);
}

DEFINE(good_look_before_a_wait)
{
    cl_event gate = *new_event() = clCreateUserEvent(rig.context, NULL);
    cl_event *launched = new_event();
    OK(rig_launch(rig.queue, &gate, launched));
    CHECK(status_of(*launched) != CL_COMPLETE && status_of(*launched) != CL_COMPLETE);
    OK(clSetUserEventStatus(gate, CL_COMPLETE) || clWaitForEvents(1, launched) || status_of(*launched));
}

static void *flush_and_open(void *gate)
{
    usleep(20000);
    OK(clFlush(rig.queue) || clSetUserEventStatus(gate, CL_COMPLETE));
    return NULL;
}

DEFINE(good_flush_by_another_thread)
{
    cl_event gate = *new_event() = clCreateUserEvent(rig.context, NULL);
    cl_event *launched = new_event();
    pthread_t thread;
    OK(rig_launch(rig.queue, &gate, launched) || pthread_create(&thread, NULL, flush_and_open, gate));
    read_on(other, rig.buffer, launched);
    OK(rig_launch(unordered, NULL, NULL) || pthread_join(thread, NULL));
}

const struct scenario scenarios[] = {
    SCENARIO(race_of_two_queues),
    SCENARIO(race_repeated),
    SCENARIO(race_out_of_order),
    SCENARIO(race_past_a_marker),
    SCENARIO(race_after_a_flush),
    SCENARIO(doubt_race_with_a_blocking_write),
    SCENARIO(good_blocking_write_finished),
    SCENARIO(good_event),
    SCENARIO(good_events_through_a_third_queue),
    SCENARIO(good_barrier_and_marker),
    SCENARIO(good_host_waits),
    SCENARIO(good_poll),
    SCENARIO(good_callback),
    SCENARIO(good_callback_long_after_the_release),
    SCENARIO(race_past_a_user_event),
    SCENARIO(good_user_event),
    SCENARIO(race_through_a_sub_buffer),
    SCENARIO(good_beside_a_sub_buffer),
    SCENARIO(race_through_an_image),
    SCENARIO(race_of_columns),
    SCENARIO(good_columns),
    SCENARIO(good_const_input),
    SCENARIO(good_input_without_const),
    SCENARIO(race_without_parameter_information),
    SCENARIO(good_halves),
    SCENARIO(race_of_halves_that_overlap),
    SCENARIO(doubt_race_of_two_slots),
    SCENARIO(doubt_race_of_odd_and_even),
    SCENARIO(good_launch_below_a_bound_of_zero),
    SCENARIO(missing_flush_between_queues),
    SCENARIO(missing_flush_before_polling),
    SCENARIO(good_look_before_a_wait),
    SCENARIO(good_flush_by_another_thread),
    SCENARIO(good_between_gated_rows),
    SCENARIO(race_with_a_gated_row),
    {0},
};
