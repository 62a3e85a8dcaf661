/* Each way for a program to end, with and without misuse. */
#include "rig.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void release_all(void)
{
    OK(clReleaseMemObject(rig.buffer));
    OK(clReleaseKernel(rig.add));
    OK(clReleaseCommandQueue(rig.queue));
    OK(clReleaseContext(rig.context));
}

static void misuse(void)
{
    cl_mem buffer = clCreateBuffer(rig.context, 0, 4, NULL, NULL);
    OK(clReleaseMemObject(buffer));
    clReleaseMemObject(buffer); /* twice */
}

static void leak(void)
{
    clCreateBuffer(rig.context, 0, 4, NULL, NULL); /* leaked */
    release_all();
    printf("unflushed");
}

static void in_handler(void)
{
    atexit(release_all);
}

static void misused(void)
{
    misuse();
    fputs("afterwards\n", stderr);
    release_all();
}

static void status_3(void)
{
    misuse();
    exit(3);
}

static void killed(void)
{
    misuse();
    raise(SIGTERM);
}

static void abrupt(void)
{
    clSVMFree(rig.context, clSVMAlloc(rig.context, CL_MEM_READ_WRITE, 4, 0));
    OK(clRetainKernel(rig.add));
    OK(clReleaseKernel(rig.add));
    release_all();
    _exit(0);
}

static void abrupt_leak(void)
{
    leak();
    _exit(0);
}

static void abrupt_misuse(void)
{
    misused();
    _exit(0);
}

static void in_child(void (*work)(void))
{
    if (fork() == 0) {
        work();
        exit(0);
    }
    wait(NULL);
    release_all();
}

static void flush(void)
{
    OK(clFlush(rig.queue));
}

static void child_inherits(void)
{
    in_child(flush);
}

static void child_misuses(void)
{
    in_child(misuse);
}

static void become_true(void)
{
    execlp("true", "true", NULL);
}

static void child_execs(void)
{
    in_child(become_true);
}

static void start_again(void)
{
    clCreateBuffer(rig.context, 0, 4, NULL, NULL);
    execl("/proc/self/exe", "endings", "clean", NULL);
}

static void child_starts_again(void)
{
    in_child(start_again);
}

static void starts_again_and_leaks(void)
{
    execl("/proc/self/exe", "endings", "abrupt_leak", NULL);
}

static void hold_until_killed(void)
{
    clCreateBuffer(rig.context, 0, 4, NULL, NULL);
    raise(SIGTERM);
}

static void child_is_killed(void)
{
    in_child(hold_until_killed);
}

static void release_once(void)
{
    clReleaseMemObject(clCreateBuffer(rig.context, 0, 4, NULL, NULL));
    release_all();
}

static void release_once_abruptly(void)
{
    release_once();
    _exit(0);
}

static void release_again(void)
{
    CHECK(clReleaseMemObject(rig.buffer) != CL_SUCCESS);
    release_all();
}

static void release_too_few(void)
{
    OK(clRetainMemObject(rig.buffer));
    OK(clRetainMemObject(rig.buffer));
    release_again();
}

static void finish(void)
{
    SHOW(clFinish(rig.queue));
    SHOW(clFinish(rig.queue));
    release_all();
}

const struct scenario scenarios[] = {
    {"clean", release_all},
    {"leak", leak},
    {"in_handler", in_handler},
    {"misused", misused},
    {"status_3", status_3},
    {"killed", killed},
    {"abrupt", abrupt},
    {"abrupt_leak", abrupt_leak},
    {"abrupt_misuse", abrupt_misuse},
    {"child_inherits", child_inherits},
    {"child_misuses", child_misuses},
    {"child_execs", child_execs},
    {"execs", become_true},
    {"child_starts_again", child_starts_again},
    {"starts_again_and_leaks", starts_again_and_leaks},
    {"child_is_killed", child_is_killed},
    {"release_once", release_once},
    {"release_once_abruptly", release_once_abruptly},
    {"release_again", release_again},
    {"release_too_few", release_too_few},
    {"finish", finish},
    {0},
};
