/* What `cltap check` makes notes of, nine times each, and twins that do the same to some purpose. */
#include "misuse.h"

enum { REPEATS = 9 };

DEFINE(failed_call)
{
    for (int i = 0; i < REPEATS; i++)
        CHECK(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_TRUE, 4, RIG_BYTES, host, 0, NULL, NULL) != CL_SUCCESS);
}

static void upload(cl_int step, bool launches)
{
    for (int i = 0; i <= REPEATS; i++) {
        host[0] += step;
        OK(clEnqueueWriteBuffer(rig.queue, rig.buffer, CL_TRUE, 0, RIG_BYTES, host, 0, NULL, NULL));
        if (launches)
            OK(rig_launch(rig.queue, NULL, NULL));
    }
}

DEFINE(repeated_upload)
{
    upload(0, false);
}

DEFINE(good_uploads)
{
    upload(1, false);
    upload(1, true);
    upload(0, true);
}

static void download_and_upload(cl_int step)
{
    cl_mem staging = new_buffer(RIG_BYTES);
    for (int i = 0; i < REPEATS; i++) {
        OK(rig_launch(rig.queue, NULL, NULL));
        OK(clEnqueueFillBuffer(rig.queue, staging, &i, sizeof i, 0, RIG_BYTES, 0, NULL, NULL));
        OK(clEnqueueReadBuffer(rig.queue, staging, i % 2, 0, RIG_BYTES, host, 0, NULL, NULL));
        if (i % 2 == 0)
            OK(clFinish(rig.queue));
        host[RIG_COUNT - 1] += step;
        OK(clEnqueueWriteBuffer(rig.queue, rig.buffer, CL_TRUE, 0, RIG_BYTES, host, 0, NULL, NULL));
    }
}

DEFINE(round_trip)
{
    download_and_upload(0);
}

DEFINE(good_trips)
{
    download_and_upload(1);
}

static void CL_CALLBACK change_host(cl_event event, cl_int status, void *unused)
{
    (void)event, (void)status, (void)unused;
    host[RIG_COUNT - 1]++;
}

/* The host learns by a poll, a callback or another queue that the read has ended, and waits for it only later. */
DEFINE(good_late_waits)
{
    enum { POLL, CALLBACK, OTHER_QUEUE, WAYS };
    cl_mem staging = new_buffer(RIG_BYTES);
    for (int way = POLL; way < WAYS; way++) {
        cl_event *read = new_event();
        fill_on(rig.queue, staging, 0, RIG_BYTES);
        OK(clEnqueueReadBuffer(rig.queue, staging, CL_FALSE, 0, RIG_BYTES, host, 0, NULL, read) || clFlush(rig.queue));
        while (way == POLL && status_of(*read) != CL_COMPLETE)
            continue;
        if (way == OTHER_QUEUE)
            read_on(other, staging, read);
        if (way == CALLBACK)
            OK(clSetEventCallback(*read, CL_COMPLETE, change_host, NULL));
        else
            host[way]++;
        OK(clFinish(rig.queue));
        OK(clEnqueueWriteBuffer(rig.queue, rig.buffer, CL_TRUE, 0, RIG_BYTES, host, 0, NULL, NULL));
    }
}

DEFINE(repeated_build)
{
    for (int i = 0; i <= REPEATS; i++)
        OK(clReleaseProgram(rig_build("kernel void k(void) {}", NULL)));
}

DEFINE(good_builds)
{
    OK(clReleaseProgram(rig_build("kernel void k(void) {}", NULL)));
    OK(clReleaseProgram(rig_build("kernel void k(void) {}", "-w")));
}

DEFINE(repeated_allocation)
{
    for (int i = 0; i <= REPEATS; i++)
        OK(clReleaseMemObject(clCreateBuffer(rig.context, 0, RIG_BYTES, NULL, NULL)));
}

DEFINE(good_allocations)
{
    for (int i = 0; i <= REPEATS; i++)
        new_buffer(RIG_BYTES);
}

static void launch_and_finish(bool reads)
{
    for (int i = 0; i <= REPEATS; i++) {
        OK(rig_launch(rig.queue, NULL, NULL));
        if (reads)
            OK(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_FALSE, 0, RIG_BYTES, host, 0, NULL, NULL));
        OK(clFinish(rig.queue));
    }
}

DEFINE(needless_wait)
{
    launch_and_finish(false);
}

DEFINE(good_waits)
{
    launch_and_finish(true);
}

const struct scenario scenarios[] = {
    SCENARIO(failed_call),
    SCENARIO(repeated_upload),
    SCENARIO(good_uploads),
    SCENARIO(repeated_build),
    SCENARIO(good_builds),
    SCENARIO(repeated_allocation),
    SCENARIO(good_allocations),
    SCENARIO(needless_wait),
    SCENARIO(round_trip),
    SCENARIO(good_trips),
    SCENARIO(good_waits),
    SCENARIO(good_late_waits),
    {0},
};
