/* Runs for `cltap report` to show. */
#include "rig.h"

#include <pthread.h>
#include <unistd.h>

#define MARKUP "</script><img src=x onerror=alert(1)><!--<script>{{data}}{{script}}"

static void hostile(void)
{
    const char *source = "// " MARKUP " \xff\xe2\x80\xa8&amp;\r\n#error " MARKUP "\n";
    cl_program program = clCreateProgramWithSource(rig.context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 0, NULL, "-DTEXT=</script><b>", NULL, NULL) == CL_BUILD_PROGRAM_FAILURE);
    OK(rig_launch(rig.queue, NULL, NULL));
    OK(clFinish(rig.queue));
}

static void *work(void *unused)
{
    enum { BYTES = 1 << 20 };
    cl_command_queue queue = clCreateCommandQueue(rig.context, rig.device, 0, NULL);
    cl_mem buffer = clCreateBuffer(rig.context, 0, BYTES, NULL, NULL);
    void *host = calloc(1, BYTES);
    for (int i = 0; i < 20; i++) {
        OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, host, 0, NULL, NULL));
        OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
    }
    free(host);
    OK(clReleaseMemObject(buffer));
    OK(clReleaseCommandQueue(queue));
    return unused;
}

/* Two threads transfer, each on a queue of its own, while this one launches. */
static void overlapping(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        CHECK(pthread_create(&threads[i], NULL, work, NULL) == 0);
    for (int i = 0; i < 50; i++) {
        OK(rig_launch(rig.queue, NULL, NULL));
        OK(clFinish(rig.queue));
    }
    for (int i = 0; i < 2; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    usleep(20000);
    CHECK(clSetKernelArg(rig.add, 99, 4, &(cl_int){0}) == CL_INVALID_ARG_INDEX);
}

/* More calls than a report shows singly, with a short failure and a short peak of memory in their midst. */
static void crowded(void)
{
    for (int i = 0; i < 150000; i++) {
        OK(clSetKernelArg(rig.add, 1, sizeof i, &i));
        if (i == 80000)
            CHECK(clSetKernelArg(rig.add, 99, sizeof i, &i) == CL_INVALID_ARG_INDEX);
        if (i % 20 == 0)
            OK(clReleaseMemObject(clCreateBuffer(rig.context, 0, i == 90000 ? 1 << 20 : 64, NULL, NULL)));
    }
}

const struct scenario scenarios[] = {{"hostile", hostile}, {"overlapping", overlapping}, {"crowded", crowded}, {0}};
