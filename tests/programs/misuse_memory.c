/* Misuse of host memory, of mappings and of new memory, and the correct twins. */
#include "misuse.h"

#include <unistd.h>

static void read_later(cl_command_queue queue, cl_int *to)
{
    OK(clEnqueueReadBuffer(queue, rig.buffer, CL_FALSE, 0, RIG_BYTES, to, 0, NULL, NULL));
}

DEFINE(host_race_of_two_reads)
{
    read_later(rig.queue, host);
    read_later(other, host);
}

DEFINE(host_race_of_read_and_write)
{
    read_later(rig.queue, host);
    write_on(other, new_buffer(RIG_BYTES), NULL);
}

DEFINE(host_race_with_a_creation)
{
    read_later(rig.queue, host);
    keep(clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, RIG_BYTES, host, NULL));
}

DEFINE(doubt_host_race_in_order)
{
    read_later(rig.queue, host);
    write_on(rig.queue, new_buffer(RIG_BYTES), NULL);
}

DEFINE(good_one_source_for_two_writes)
{
    write_on(rig.queue, rig.buffer, NULL);
    write_on(other, new_buffer(RIG_BYTES), NULL);
}

DEFINE(good_result_in_place)
{
    write_on(rig.queue, rig.buffer, NULL);
    OK(rig_launch(rig.queue, NULL, NULL));
    read_later(rig.queue, host);
    OK(clFinish(rig.queue));
}

DEFINE(host_changed_before_the_wait)
{
    write_on(rig.queue, rig.buffer, NULL);
    host[RIG_COUNT - 1]++;
    OK(clFinish(rig.queue));
}

static void change_behind_a_gate(bool waits_first)
{
    cl_event gate = *new_event() = clCreateUserEvent(rig.context, NULL);
    OK(clEnqueueWriteBuffer(rig.queue, rig.buffer, CL_FALSE, 0, RIG_BYTES, host, 1, &gate, NULL));
    host[0]++;
    OK(waits_first ? clFinish(other) : CL_SUCCESS);
    OK(clSetUserEventStatus(gate, CL_COMPLETE) || clFinish(rig.queue));
}

DEFINE(host_changed_behind_a_user_event)
{
    change_behind_a_gate(false);
}

DEFINE(host_changed_before_another_wait)
{
    change_behind_a_gate(true);
}

DEFINE(good_change_after_the_wait)
{
    cl_event *written = new_event();
    write_on(rig.queue, rig.buffer, written);
    OK(rig_launch(rig.queue, NULL, NULL) || clWaitForEvents(1, written));
    host[0]++;
    OK(clEnqueueWriteBuffer(rig.queue, rig.buffer, CL_TRUE, 0, RIG_BYTES, host, 0, NULL, NULL));
    host[0]++;
}

static void *map(cl_mem buffer, cl_map_flags flags)
{
    void *pointer = clEnqueueMapBuffer(rig.queue, buffer, CL_TRUE, flags, 0, RIG_BYTES, 0, NULL, NULL, NULL);
    CHECK(pointer != NULL);
    return pointer;
}

static void unmap(cl_mem buffer, void *pointer)
{
    OK(clEnqueueUnmapMemObject(rig.queue, buffer, pointer, 0, NULL, NULL));
}

static void copy_while_mapped(cl_map_flags flags, bool is_source)
{
    cl_mem second = keep(clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, RIG_BYTES, host, NULL));
    void *pointer = map(rig.buffer, flags);
    launch_on(rig.queue, new_copier(), is_source ? rig.buffer : second, is_source ? second : rig.buffer);
    unmap(rig.buffer, pointer);
}

DEFINE(use_while_mapped_for_writing)
{
    copy_while_mapped(CL_MAP_WRITE, true);
}

DEFINE(use_while_mapped_for_reading)
{
    copy_while_mapped(CL_MAP_READ, false);
}

DEFINE(good_read_while_mapped_for_reading)
{
    copy_while_mapped(CL_MAP_READ, true);
}

DEFINE(race_with_an_unmap)
{
    unmap(rig.buffer, map(rig.buffer, CL_MAP_WRITE));
    OK(rig_launch(other, NULL, NULL));
}

DEFINE(good_filling_by_a_map)
{
    cl_mem buffer = new_buffer(RIG_BYTES);
    unmap(buffer, map(buffer, CL_MAP_READ | CL_MAP_WRITE));
    launch_on(rig.queue, new_copier(), buffer, rig.buffer);
}

DEFINE(uninitialized_read_by_the_host)
{
    read_on(rig.queue, new_buffer(RIG_BYTES), NULL);
}

DEFINE(uninitialized_read_by_a_map)
{
    cl_mem buffer = new_buffer(RIG_BYTES);
    unmap(buffer, map(buffer, CL_MAP_READ));
}

static void fill_and_read(size_t gap)
{
    cl_mem buffer = new_buffer(RIG_BYTES);
    fill_on(rig.queue, buffer, 100 + gap, RIG_BYTES - 100 - gap);
    fill_on(rig.queue, buffer, 0, 100);
    read_on(rig.queue, buffer, NULL);
}

DEFINE(uninitialized_read_of_a_gap)
{
    fill_and_read(4);
}

DEFINE(uninitialized_read_of_a_later_row)
{
    cl_mem buffer = new_buffer(RIG_BYTES);
    size_t origin[3] = {0};
    fill_on(rig.queue, buffer, 0, 64);
    OK(clEnqueueReadBufferRect(rig.queue, buffer, CL_TRUE, origin, origin, (size_t[]){16, 2, 1}, 64, 0, 0, 0, host, 0,
                               NULL, NULL));
}

static void copy_after_filling(size_t bytes)
{
    cl_mem buffer = new_buffer(RIG_BYTES);
    fill_on(rig.queue, buffer, 0, bytes);
    launch_on(rig.queue, new_copier(), buffer, rig.buffer);
}

DEFINE(uninitialized_read_for_want_of_sizeof)
{
    copy_after_filling(RIG_COUNT);
}

DEFINE(doubt_uninitialized_read_of_padding)
{
    copy_after_filling(RIG_BYTES - 16);
}

DEFINE(doubt_uninitialized_read_of_pinned_memory)
{
    cl_mem pinned = keep(clCreateBuffer(rig.context, CL_MEM_ALLOC_HOST_PTR, RIG_BYTES, NULL, NULL));
    unmap(pinned, map(pinned, CL_MAP_READ));
}

static void copy_in_a_loop(cl_int count)
{
    cl_kernel kernel = new_kernel("kernel void k(global const int *a, global int *b, int n)"
                                  "{ for (int j = 0; j < n; j++) b[j] = a[j]; }",
                                  "");
    OK(clSetKernelArg(kernel, 2, sizeof count, &count));
    launch_on(rig.queue, kernel, new_buffer(RIG_BYTES), rig.buffer);
}

DEFINE(uninitialized_read_in_a_loop)
{
    copy_in_a_loop(1);
}

DEFINE(doubt_uninitialized_read_in_an_empty_loop)
{
    copy_in_a_loop(0);
}

DEFINE(good_filling_in_parts)
{
    fill_and_read(0);
}

DEFINE(uninitialized_read_by_a_kernel)
{
    launch_on(rig.queue, new_copier(), new_buffer(RIG_BYTES), rig.buffer);
}

DEFINE(uninitialized_read_of_a_sum)
{
    cl_mem sum = new_buffer(RIG_BYTES);
    OK(clSetKernelArg(rig.add, 0, sizeof(cl_mem), &sum) || rig_launch(rig.queue, NULL, NULL));
}

DEFINE(good_filling_by_a_kernel)
{
    cl_mem buffer = new_buffer(RIG_BYTES);
    launch_on(rig.queue, new_copier(), rig.buffer, buffer);
    read_on(rig.queue, buffer, NULL);
}

DEFINE(doubt_uninitialized_read_of_an_option)
{
    cl_kernel kernel = new_kernel("kernel void k(global const int *a, global int *b) { if (b[0] == 5) b[1] = a[0]; }",
                                  "-cl-kernel-arg-info");
    launch_on(rig.queue, kernel, new_buffer(RIG_BYTES), rig.buffer);
}

static void use_svm(bool unmaps)
{
    void *svm = clSVMAlloc(rig.context, CL_MEM_READ_WRITE, RIG_BYTES, 0);
    OK(clEnqueueSVMMap(rig.queue, CL_TRUE, CL_MAP_WRITE, svm, RIG_BYTES, 0, NULL, NULL));
    if (unmaps)
        OK(clEnqueueSVMUnmap(rig.queue, svm, 0, NULL, NULL));
    OK(clSetKernelArgSVMPointer(rig.add, 0, svm) || rig_launch(rig.queue, NULL, new_event()));
    OK(clFinish(rig.queue));
    clSVMFree(rig.context, svm);
}

DEFINE(use_while_mapped_of_svm)
{
    use_svm(false);
}

DEFINE(good_svm)
{
    use_svm(true);
}

DEFINE(use_after_release_of_busy_svm)
{
    void *svm = clSVMAlloc(rig.context, CL_MEM_READ_WRITE, RIG_BYTES, 0);
    OK(clEnqueueSVMMemFill(rig.queue, svm, &(cl_int){0}, sizeof(cl_int), RIG_BYTES, 0, NULL, NULL));
    OK(clFlush(rig.queue));
    usleep(50000); /* which is no way to wait, but spares the driver a crash */
    clSVMFree(rig.context, svm);
}

const struct scenario scenarios[] = {
    SCENARIO(host_race_of_two_reads),
    SCENARIO(host_race_of_read_and_write),
    SCENARIO(host_race_with_a_creation),
    SCENARIO(doubt_host_race_in_order),
    SCENARIO(good_one_source_for_two_writes),
    SCENARIO(good_result_in_place),
    SCENARIO(host_changed_before_the_wait),
    SCENARIO(host_changed_behind_a_user_event),
    SCENARIO(host_changed_before_another_wait),
    SCENARIO(good_change_after_the_wait),
    SCENARIO(use_while_mapped_for_writing),
    SCENARIO(use_while_mapped_for_reading),
    SCENARIO(good_read_while_mapped_for_reading),
    SCENARIO(race_with_an_unmap),
    SCENARIO(good_filling_by_a_map),
    SCENARIO(uninitialized_read_by_the_host),
    SCENARIO(uninitialized_read_by_a_map),
    SCENARIO(uninitialized_read_of_a_gap),
    SCENARIO(uninitialized_read_of_a_later_row),
    SCENARIO(uninitialized_read_for_want_of_sizeof),
    SCENARIO(doubt_uninitialized_read_of_padding),
    SCENARIO(doubt_uninitialized_read_of_pinned_memory),
    SCENARIO(uninitialized_read_in_a_loop),
    SCENARIO(doubt_uninitialized_read_in_an_empty_loop),
    SCENARIO(good_filling_in_parts),
    SCENARIO(uninitialized_read_by_a_kernel),
    SCENARIO(uninitialized_read_of_a_sum),
    SCENARIO(good_filling_by_a_kernel),
    SCENARIO(doubt_uninitialized_read_of_an_option),
    SCENARIO(use_while_mapped_of_svm),
    SCENARIO(good_svm),
    SCENARIO(use_after_release_of_busy_svm),
    {0},
};
