/* For the mock. Builds $SOURCE with $OPTIONS, and prints what its kernel k(global int *) does. */
#include "rig.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static cl_kernel build(void)
{
    cl_kernel kernel = clCreateKernel(rig_build(getenv("SOURCE"), getenv("OPTIONS")), "k", NULL);
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &rig.buffer));
    return kernel;
}

static void launch(cl_kernel kernel)
{
    cl_int first = 0;
    cl_int status = clEnqueueTask(rig.queue, kernel, 0, NULL, NULL);
    OK(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_TRUE, 0, sizeof first, &first, 0, NULL, NULL));
    printf("%d %d\n", status, first);
}

static void once(void)
{
    launch(build());
}

static void then_another(void)
{
    once();
    launch(rig.add);
}

static void changing(void)
{
    cl_kernel before = build();
    CHECK(rename("next.h", getenv("CHANGED")) == 0);
    launch(before);
    once();
}

static void show_signals(void)
{
    for (int number = 1; number < SIGRTMIN; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL)
            printf("%d:%p ", number, (void *)action.sa_handler);
    }
    puts("");
}

static void ignoring_children(void)
{
    signal(SIGCHLD, SIG_IGN);
    show_signals();
    once();
    show_signals();
}

static void waiting_for_children(void)
{
    once();
    CHECK(wait(NULL) < 0);
}

static void forking(void)
{
    launch(rig.add);
    int status = 0;
    if (fork() == 0) {
        once();
        exit(0);
    }
    CHECK(wait(&status) > 0 && status == 0);
    launch(rig.add);
}

const struct scenario scenarios[] = {
    {"once", once},
    {"then_another", then_another},
    {"changing", changing},
    {"ignoring_children", ignoring_children},
    {"waiting_for_children", waiting_for_children},
    {"forking", forking},
    {0},
};
