/* Error paths, good and bad, for `cltap sweep`. Tests find a line by the comment at its end. */
#include "rig.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

static cl_mem make_buffer(void)
{
    return clCreateBuffer(rig.context, 0, RIG_BYTES, NULL, NULL); /* wrapper */
}

static void bugs(void)
{
    cl_mem first = make_buffer(); /* handled */
    if (!first)
        exit(3);
    cl_mem second = make_buffer(); /* leaked */
    if (!second)
        exit(4);
    clReleaseMemObject(first);
    clReleaseMemObject(second);
    cl_int value = -1;
    clEnqueueReadBuffer(rig.queue, rig.buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL); /* ignored */
    printf("value %d\n", value);
    void *mapped = clEnqueueMapBuffer(rig.queue, rig.buffer, CL_TRUE, CL_MAP_READ, 0, 4, 0, 0, 0, 0); /* crashed */
    if (!mapped)
        raise(SIGSEGV);
    clEnqueueUnmapMemObject(rig.queue, rig.buffer, mapped, 0, NULL, NULL);
    if (clFinish(rig.queue) != CL_SUCCESS) /* hung */
        pause();
}

static void releases_twice(void)
{
    cl_mem buffer = make_buffer();
    if (clFinish(rig.queue) != CL_SUCCESS)
        clReleaseMemObject(buffer);
    clReleaseMemObject(buffer);
}

static void *finish(void *unused)
{
    OK(clFinish(rig.queue));
    return unused;
}

/* Prints what no two runs have in common. */
static void noisy(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    cl_int value = -1;
    clEnqueueReadBuffer(rig.queue, rig.buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL);
    clFinish(rig.queue);
    printf("process %d\nvalue %d at %ld\n", getpid(), value, now.tv_nsec);
    printf(now.tv_nsec / 1000 % 2 ? "one\nother\n" : "other\none\n");
}

static void echo(void)
{
    int count = 0;
    while (getchar() != EOF)
        count++;
    CHECK(count == 100000);
    clFinish(rig.queue);
    printf("%d\n", count);
}

static void *crash_on_failure(void *unused)
{
    if (clFinish(rig.queue) != CL_SUCCESS) /* thread */
        abort();
    return unused;
}

static void threads(void)
{
    pthread_t all[2];
    CHECK(pthread_create(&all[0], NULL, finish, NULL) == 0);
    CHECK(pthread_create(&all[1], NULL, crash_on_failure, NULL) == 0);
    pthread_join(all[0], NULL);
    pthread_join(all[1], NULL);
}

/* Leaves a process that has left the session, and notes its number in a file. */
static void daemon_left(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    if (fork() == 0) {
        setsid();
        make_buffer();
        FILE *file = fopen("daemons", "a");
        CHECK(file && fprintf(file, "%d\n", getpid()) > 0 && fclose(file) == 0);
        close(ends[1]);
        pause();
    }
    close(ends[1]);
    CHECK(read(ends[0], &(char){0}, 1) == 0);
    clFinish(rig.queue);
}

/* One misuse is there in every run, and another only on an error path. */
static void misused(void)
{
    cl_mem unwritten = make_buffer();
    cl_int value = 0;
    clEnqueueReadBuffer(rig.queue, unwritten, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL);
    clEnqueueFillBuffer(rig.queue, unwritten, &value, sizeof value, 0, RIG_BYTES, 0, NULL, NULL);
    clEnqueueCopyBuffer(rig.queue, unwritten, rig.buffer, 0, 0, RIG_BYTES, 0, NULL, NULL);
    clFinish(rig.queue);
    clReleaseMemObject(unwritten);
}

const struct scenario scenarios[] = {
    {"bugs", bugs},       {"releases_twice", releases_twice}, {"noisy", noisy},     {"echo", echo},
    {"threads", threads}, {"daemon_left", daemon_left},       {"misused", misused}, {0},
};
