/* OpenCL host workloads, timed from inside. Usage: load MODE COUNT [THREADS]. Prints nanoseconds a step.
 *   call       one clSetKernelArg
 *   launch     three clSetKernelArg, a small kernel with an event, and its release
 *   profiled   the same on a queue with profiling switched on
 *   transfer   a blocking 4 MiB write of new data, a kernel, a blocking 4 MiB read
 *   fixture    a whole unit test: context, queue, build, buffers, launch, read, release
 * It fails on a failed call or a wrong result; LOAD_UNCHECKED=1 drops the second, for skipped kernels.
 * Built WITH_KIT, it runs on the test kit with a stub; LOAD_UNWATCHED=1 then switches the log and the rules off. */
#define CL_TARGET_OPENCL_VERSION 120
#include "bench/stopwatch.h"

#include <CL/cl.h>
#ifdef WITH_KIT
#include <cltap/cltap.h>
#endif
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OK(status) check(status, __LINE__)

enum { MOST_THREADS = 256 };

static const char *source = "kernel void add(global uint *out, global const uint *in, uint k)"
                            "{ size_t i = get_global_id(0); out[i] = in[i] + k; }";
static cl_device_id device;
static const char *mode;
static cl_uint count;
static bool checked;
static pthread_barrier_t start_line;

struct rig {
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_kernel kernel;
    cl_mem in, out;
    cl_uint *host;
    size_t n;
};

static inline void check(cl_int status, int line)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "load: line %d: %d\n", line, status);
        exit(1);
    }
}

static bool mode_is(const char *name)
{
    return strcmp(mode, name) == 0;
}

#ifdef WITH_KIT
static int add_stub(const struct cltap_launch *launch, void *user_data)
{
    (void)user_data;
    cl_uint *restrict out = CLTAP_MEMORY(launch, 0, cl_uint);
    const cl_uint *restrict in = CLTAP_MEMORY(launch, 1, cl_uint);
    cl_uint k = CLTAP_VALUE(launch, 2, cl_uint);
    for (size_t i = 0, n = launch->global[0]; i < n; i++)
        out[i] = in[i] + k;
    return 0;
}

static void begin_test(void)
{
    OK(!cltap_reset() || !cltap_set_stub("add", add_stub, NULL));
    OK(getenv("LOAD_UNWATCHED") && !(cltap_set("log", "0") && cltap_set("rules", "0")));
}

static void end_test(void)
{
    OK(!cltap_check_clean());
}
#else
static void begin_test(void)
{
}

static void end_test(void)
{
}
#endif

static void launch(struct rig *rig, cl_uint k, cl_event *event)
{
    OK(clSetKernelArg(rig->kernel, 0, sizeof(cl_mem), &rig->out));
    OK(clSetKernelArg(rig->kernel, 1, sizeof(cl_mem), &rig->in));
    OK(clSetKernelArg(rig->kernel, 2, sizeof k, &k));
    OK(clEnqueueNDRangeKernel(rig->queue, rig->kernel, 1, NULL, &rig->n, NULL, 0, NULL, event));
}

static void round_trip(struct rig *rig, cl_uint k)
{
    cl_uint last = rig->host[rig->n - 1];
    OK(clEnqueueWriteBuffer(rig->queue, rig->in, CL_TRUE, 0, rig->n * 4, rig->host, 0, NULL, NULL));
    launch(rig, k, NULL);
    OK(clEnqueueReadBuffer(rig->queue, rig->out, CL_TRUE, 0, rig->n * 4, rig->host, 0, NULL, NULL));
    OK(checked && rig->host[rig->n - 1] != last + k);
}

static struct rig set_up(size_t n)
{
    cl_int status = CL_SUCCESS;
    struct rig rig = {.n = n, .host = malloc(n * 4)};
    for (size_t i = 0; i < n; i++)
        rig.host[i] = (cl_uint)random() * 2654435761U;
    rig.context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    OK(status);
    rig.queue = clCreateCommandQueue(rig.context, device, mode_is("profiled") ? CL_QUEUE_PROFILING_ENABLE : 0, &status);
    OK(status);
    rig.program = clCreateProgramWithSource(rig.context, 1, &source, NULL, &status);
    OK(status);
    OK(clBuildProgram(rig.program, 1, &device, "", NULL, NULL));
    rig.kernel = clCreateKernel(rig.program, "add", &status);
    OK(status);
    rig.in = clCreateBuffer(rig.context, CL_MEM_READ_ONLY, n * 4, NULL, &status);
    OK(status);
    rig.out = clCreateBuffer(rig.context, CL_MEM_WRITE_ONLY, n * 4, NULL, &status);
    OK(status);
    round_trip(&rig, 1);
    return rig;
}

static void tear_down(struct rig *rig)
{
    OK(clReleaseMemObject(rig->in));
    OK(clReleaseMemObject(rig->out));
    OK(clReleaseKernel(rig->kernel));
    OK(clReleaseProgram(rig->program));
    OK(clReleaseCommandQueue(rig->queue));
    OK(clReleaseContext(rig->context));
    free(rig->host);
}

static void run_steps(struct rig *rig)
{
    if (mode_is("call")) {
        for (cl_uint i = 0; i < count; i++)
            OK(clSetKernelArg(rig->kernel, 2, sizeof i, &i));
    } else if (mode_is("launch") || mode_is("profiled")) {
        for (cl_uint i = 0; i < count; i++) {
            cl_event event = NULL;
            launch(rig, i, &event);
            OK(clReleaseEvent(event));
            if (i % 256 == 255)
                OK(clFinish(rig->queue));
        }
    } else {
        OK(!mode_is("transfer"));
        for (cl_uint i = 0; i < count; i++)
            round_trip(rig, i + 1);
    }
}

static void run_fixtures(cl_uint how_many)
{
    for (cl_uint i = 0; i < how_many; i++) {
        begin_test();
        struct rig fixture = set_up(64);
        tear_down(&fixture);
        end_test();
    }
}

static void *work(void *elapsed)
{
    bool is_fixture = mode_is("fixture");
    struct rig rig = is_fixture ? (struct rig){0} : set_up(mode_is("transfer") ? 1 << 20 : 64);
    run_fixtures(is_fixture);
    pthread_barrier_wait(&start_line);
    double begin = stopwatch_ns();
    if (is_fixture) {
        run_fixtures(count);
    } else {
        run_steps(&rig);
        OK(clFinish(rig.queue));
    }
    *(double *)elapsed = stopwatch_ns() - begin;
    if (!is_fixture)
        tear_down(&rig);
    return NULL;
}

int main(int argc, char **argv)
{
    unsigned threads = argc > 3 ? (unsigned)strtoul(argv[3], NULL, 10) : 1;
    if (argc < 3 || threads < 1 || threads > MOST_THREADS)
        return fputs("usage: load call|launch|profiled|transfer|fixture COUNT [THREADS]\n", stderr), 2;
    mode = argv[1];
    count = (cl_uint)strtoul(argv[2], NULL, 10);
    checked = !getenv("LOAD_UNCHECKED");
    begin_test();
    cl_platform_id platform = NULL;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    pthread_t ids[MOST_THREADS];
    double elapsed[MOST_THREADS];
    double slowest = 0;
    pthread_barrier_init(&start_line, NULL, threads);
    for (unsigned i = 0; i < threads; i++)
        pthread_create(&ids[i], NULL, work, &elapsed[i]);
    for (unsigned i = 0; i < threads; i++) {
        pthread_join(ids[i], NULL);
        slowest = elapsed[i] > slowest ? elapsed[i] : slowest;
    }
    end_test();
    printf("%.1f\n", slowest / count);
    return 0;
}
