/* Many threads at once, while the process is forked or killed. THREADS and ROUNDS say how many, and for how long. */
#include "rig.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_THREADS = 64, BULK = 20000 };

static pthread_t threads[MOST_THREADS];
static cl_kernel kernels[MOST_THREADS];
static atomic_bool should_stop;
static long rounds;

static long setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 4;
}

static void start_threads(void *(*work)(void *kernel))
{
    rounds = setting("ROUNDS");
    CHECK(setting("THREADS") <= MOST_THREADS);
    for (long i = 0; i < setting("THREADS"); i++)
        CHECK((kernels[i] = clCloneKernel(rig.add, NULL)) != NULL);
    for (long i = 0; i < setting("THREADS"); i++)
        CHECK(pthread_create(&threads[i], NULL, work, &kernels[i]) == 0);
}

static void join_threads(void)
{
    for (long i = 0; i < setting("THREADS"); i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

/* For each thread, how many of its calls have returned. */
static volatile cl_int *progress;

static void *count(void *kernel)
{
    for (cl_int i = 0; i < rounds; i++) {
        OK(clSetKernelArg(*(cl_kernel *)kernel, 1, sizeof i, &i));
        if (progress)
            progress[(cl_kernel *)kernel - kernels] = i + 1;
    }
    return NULL;
}

static void counting(void)
{
    start_threads(count);
    join_threads();
}

static void on_end(cl_event event, cl_int status, void *ended)
{
    (void)event;
    OK(status);
    sem_post(ended);
}

/* Takes most of the locks that the tracer and the mock have. */
static void use_a_buffer(cl_kernel kernel, cl_command_queue queue, cl_int first)
{
    static _Thread_local cl_int values[BULK];
    rig_fill(values, BULK, first);
    cl_mem buffer = clCreateBuffer(rig.context, 0, sizeof values, NULL, NULL);
    cl_event events[3] = {clCreateUserEvent(rig.context, NULL)};
    OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof values, values, 1, events, &events[1]));
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    OK(clSetKernelArg(kernel, 1, sizeof(cl_int), &(cl_int){0}));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){RIG_COUNT}, NULL, 1, &events[1], &events[2]));
    sem_t ended;
    sem_init(&ended, 0, 0);
    OK(clSetEventCallback(events[2], CL_COMPLETE, on_end, &ended));
    OK(clSetUserEventStatus(events[0], CL_COMPLETE));
    cl_int *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, sizeof values, 0, NULL, NULL, NULL);
    CHECK(mapped && rig_holds(mapped, BULK, first));
    OK(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));
    OK(clFinish(queue));
    sem_wait(&ended);
    for (size_t i = 0; i < 3; i++)
        OK(clReleaseEvent(events[i]));
    OK(clReleaseMemObject(buffer));
}

static void *use_buffers(void *kernel)
{
    cl_command_queue own = clCreateCommandQueue(rig.context, rig.device, 0, NULL);
    for (cl_int i = 0; rounds ? i < rounds : !should_stop; i++)
        use_a_buffer(*(cl_kernel *)kernel, i % 2 ? rig.queue : own, i % 8);
    OK(clReleaseCommandQueue(own));
    return NULL;
}

static void mixed(void)
{
    start_threads(use_buffers);
    join_threads();
}

/* After LIFE microseconds, wherever its threads then are. The file `progress` outlives it. */
static void killed(void)
{
    int fd = open("progress", O_RDWR);
    progress = mmap(NULL, MOST_THREADS * sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    CHECK(progress != MAP_FAILED);
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = setting("LIFE") * 1000}, NULL) == 0);
    start_threads(count);
    for (cl_int i = 0;; i++)
        use_a_buffer(rig.add, rig.queue, i);
}

/* With ROUNDS=0 the threads go on until the last of FORKS children has ended. */
static void forking(void)
{
    start_threads(use_buffers);
    for (long i = 0; i < setting("FORKS"); i++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(60); /* a lock that a thread of the parent held would keep it for ever */
            use_a_buffer(rig.add, clCreateCommandQueue(rig.context, rig.device, 0, NULL), 0);
            exit(0);
        }
        int status = 0;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    should_stop = true;
    join_threads();
}

/* Again and again it closes all that it did not open, and gives the numbers to a file of its own. */
static void closing(void)
{
    for (cl_int i = 0; i < setting("ROUNDS"); i++) {
        close_range(3, ~0U, 0);
        int own = memfd_create("own", 0);
        for (int fd = own + 1; fd < 100 && i % 2; fd++)
            dup2(own, fd);
        use_a_buffer(rig.add, rig.queue, i);
        CHECK(lseek(own, 0, SEEK_END) == 0);
        for (int fd = own + 1; fd < 100 && i % 2; fd++)
            CHECK(close(fd) == 0);
    }
}

const struct scenario scenarios[] = {{"counting", counting}, {"killed", killed},   {"mixed", mixed},
                                     {"forking", forking},   {"closing", closing}, {0}};
