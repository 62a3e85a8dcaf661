/* Threads, callbacks, forks, and all the ways in which a process ends. */
#include "rig.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CALLS = 30000, THREADS = 8, TURNS = 2000 };

static void count_to(cl_kernel kernel, cl_int count)
{
    for (cl_int i = 0; i < count; i++)
        OK(clSetKernelArg(kernel, 1, sizeof i, &i));
}

static void plain(void)
{
    count_to(rig.add, CALLS);
    puts("done");
}

static void long_run(void)
{
    count_to(rig.add, 10 * CALLS);
    puts("done");
}

static void killed(void)
{
    count_to(rig.add, CALLS);
    raise(SIGKILL);
}

static void quick_exit_after(void)
{
    count_to(rig.add, CALLS);
    _exit(3);
}

static cl_int crash_in_loader(void)
{
    return clEnqueueNDRangeKernel((void *)((char *)rig_before_hole("", 1) + 1), rig.add, 1, NULL, &(size_t){77}, NULL,
                                  0, NULL, NULL);
}

static void crashed(void)
{
    signal(SIGSEGV, SIG_DFL);
    count_to(rig.add, CALLS);
    crash_in_loader();
}

static sigjmp_buf escape;

static void on_segfault(int number)
{
    siglongjmp(escape, number); /* NOLINT(bugprone-signal-handler,cert-sig30-c): as test frameworks do */
}

static void jumped(void)
{
    signal(SIGSEGV, on_segfault);
    if (sigsetjmp(escape, 1) == 0)
        crash_in_loader();
    OK(clEnqueueNDRangeKernel(rig.queue, rig.add, 1, NULL, &(size_t){8}, NULL, 0, NULL, NULL));
    OK(clFinish(rig.queue));
}

static void *wait_for(void *gate)
{
    OK(clWaitForEvents(1, (cl_event *)&gate));
    return NULL;
}

/* One thread waits until a line comes on stdin, while another makes calls. */
static void blocked(void)
{
    cl_event gate = clCreateUserEvent(rig.context, NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, wait_for, gate);
    CHECK(getchar() == '\n');
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    pthread_join(thread, NULL);
}

static void run_threads(void *(*work)(void *), size_t count)
{
    pthread_t threads[THREADS];
    static size_t indices[THREADS] = {0, 1, 2, 3, 4, 5, 6, 7};
    for (size_t i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work, &indices[i]);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void *count_on_own_kernel(void *index)
{
    (void)index;
    count_to(clCloneKernel(rig.add, NULL), CALLS);
    return NULL;
}

static void threads(void)
{
    run_threads(count_on_own_kernel, THREADS);
}

static void *flush_once(void *index)
{
    (void)index;
    OK(clFlush(rig.queue));
    return NULL;
}

static void short_threads(void)
{
    for (int i = 0; i < 1000; i++)
        run_threads(flush_once, 2);
}

static _Atomic cl_int turn;

static void *take_turns(void *index)
{
    for (cl_int i = (cl_int) * (size_t *)index; i < TURNS; i += 2) {
        for (int spins = 0; turn != i; spins++)
            if (spins > 10000)
                sched_yield();
        OK(clSetKernelArg(rig.add, 1, sizeof i, &i));
        turn = i + 1;
    }
    return NULL;
}

static void turns(void)
{
    run_threads(take_turns, 2);
}

/* Sizes tell the buffers apart, while the driver gives the same addresses to different threads. */
static void *churn_buffers(void *index)
{
    for (size_t i = 0; i < TURNS; i++) {
        size_t size = 1 + i * THREADS + *(size_t *)index;
        cl_mem buffer = clCreateBuffer(rig.context, 0, size, NULL, NULL);
        OK(clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL));
        OK(clReleaseMemObject(buffer));
    }
    return NULL;
}

static void churn(void)
{
    run_threads(churn_buffers, THREADS);
}

static void forked(void)
{
    pid_t child = fork();
    count_to(rig.add, child ? CALLS : 7);
    int status = 0;
    CHECK(child == 0 || (wait(&status) == child && status == 0));
    if (child == 0)
        _exit(0);
    if (fork() == 0)
        _exit(0); /* makes no call, so leaves no file */
    wait(NULL);
}

static void replaced(void)
{
    count_to(rig.add, 5);
    execl("/proc/self/exe", "lifecycle", "plain", NULL);
    CHECK(!"exec");
}

static void count_at_exit(void)
{
    count_to(rig.add, 3);
}

static bool counts_in_destructor;

__attribute__((destructor)) static void destructor(void)
{
    if (counts_in_destructor)
        count_to(rig.add, 2);
}

static void exit_handlers(void)
{
    counts_in_destructor = true;
    atexit(count_at_exit);
}

/* As a daemon does; and then it opens files of its own, which get every low number. */
static void closed(void)
{
    close_range(3, ~0U, 0);
    FILE *own = tmpfile();
    for (int fd = fileno(own) + 1; fd < 100; fd++)
        dup2(fileno(own), fd);
    count_to(rig.add, CALLS);
    CHECK(lseek(fileno(own), 0, SEEK_END) == 0);
}

static sem_t called;

static void on_built(cl_program program, void *word)
{
    CHECK(strcmp(word, "built") == 0 && clCreateKernel(program, "late", NULL));
}

static void on_event(cl_event event, cl_int status, void *word)
{
    CHECK(status == CL_COMPLETE && strcmp(word, "complete") == 0);
    OK(clRetainEvent(event));
    sem_post(&called);
}

static void on_buffer_gone(cl_mem buffer, void *word)
{
    (void)buffer;
    puts(word);
}

struct native_args {
    cl_int amount;
    cl_int *data;
};

static void on_native(void *block)
{
    struct native_args *args = block;
    args->data[0] += args->amount;
}

/* The callback is the only way in which it learns that the command has ended. */
static void called_back(void)
{
    cl_event gate = clCreateUserEvent(rig.context, NULL);
    cl_event event = NULL;
    sem_init(&called, 0, 0);
    OK(rig_launch(rig.queue, &gate, &event));
    OK(clSetEventCallback(event, CL_COMPLETE, on_event, "complete"));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    sem_wait(&called);
}

static void callbacks(void)
{
    const char *source = "#warning careful\nkernel void late() {}";
    OK(clBuildProgram(clCreateProgramWithSource(rig.context, 1, &source, NULL, NULL), 0, NULL, NULL, on_built,
                      "built"));
    cl_mem buffer = clCreateBuffer(rig.context, 0, 4, NULL, NULL);
    OK(clSetMemObjectDestructorCallback(buffer, on_buffer_gone, "gone"));
    OK(clReleaseMemObject(buffer));

    struct native_args args = {41, (cl_int *)rig.buffer};
    OK(clEnqueueNativeKernel(rig.queue, on_native, &args, sizeof args, 1, &rig.buffer, (const void *[]){&args.data}, 0,
                             NULL, NULL));
    called_back();
    cl_int first = 0;
    OK(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_TRUE, 0, sizeof first, &first, 0, NULL, NULL));
    SHOW(first);
}

static void release_other(cl_mem buffer, void *other)
{
    (void)buffer;
    OK(clReleaseMemObject(other));
}

static void nested_release(void)
{
    cl_mem buffer = clCreateBuffer(rig.context, 0, 4, NULL, NULL);
    OK(clSetMemObjectDestructorCallback(buffer, release_other, rig.buffer));
    OK(clReleaseMemObject(buffer));
}

static void exit_in_handler(void)
{
    signal(SIGALRM, exit); /* NOLINT(bugprone-signal-handler,cert-sig30-c): as many programs do */
    ualarm(20000, 0);
    count_to(rig.add, INT32_MAX);
}

static void fork_in_callback(cl_mem buffer, void *child)
{
    (void)buffer;
    *(pid_t *)child = fork();
}

static void forked_inside(void)
{
    pid_t child = -1;
    cl_mem buffer = clCreateBuffer(rig.context, 0, 4, NULL, NULL);
    OK(clSetMemObjectDestructorCallback(buffer, fork_in_callback, &child));
    OK(clReleaseMemObject(buffer));
    count_to(rig.add, 2);
    int status = 0;
    if (child == 0)
        _exit(0);
    CHECK(wait(&status) == child && status == 0);
}

const struct scenario scenarios[] = {{"plain", plain},
                                     {"nested_release", nested_release},
                                     {"called_back", called_back},
                                     {"exit_in_handler", exit_in_handler},
                                     {"long_run", long_run},
                                     {"killed", killed},
                                     {"quick_exit", quick_exit_after},
                                     {"crashed", crashed},
                                     {"jumped", jumped},
                                     {"blocked", blocked},
                                     {"threads", threads},
                                     {"short_threads", short_threads},
                                     {"turns", turns},
                                     {"churn", churn},
                                     {"forked", forked},
                                     {"replaced", replaced},
                                     {"exit_handlers", exit_handlers},
                                     {"closed", closed},
                                     {"callbacks", callbacks},
                                     {"forked_inside", forked_inside},
                                     {0}};
