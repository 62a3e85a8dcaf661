/* OpenCL host workloads, timed from inside. Usage: load MODE COUNT [THREADS]. Prints nanoseconds a step.
 *   call       one clSetKernelArg
 *   launch     three clSetKernelArg, a small kernel with an event, and its release
 *   transfer   a blocking 4 MiB write of new data, a kernel, a blocking 4 MiB read
 *   fixture    a whole unit test: context, queue, build, buffers, launch, read, release
 * It fails on a failed call or a wrong result; LOAD_UNCHECKED=1 drops the second, for skipped kernels.
 * LOAD_PROFILED=1 switches profiling on in the queue.
 * Built WITH_KIT, it runs on the test kit with a stub; LOAD_UNWATCHED=1 then switches the log and the rules off. */
#include "bench/rig.h"
#include "bench/stopwatch.h"

#ifdef WITH_KIT
#include <cltap/cltap.h>
#endif
#include <pthread.h>
#include <string.h>

enum { MOST_THREADS = 256 };

static const char *mode;
static cl_uint count;
static pthread_barrier_t start_line;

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

static void run_steps(struct rig *rig)
{
    if (mode_is("call")) {
        for (cl_uint i = 0; i < count; i++)
            OK(clSetKernelArg(rig->kernel, 2, sizeof i, &i));
    } else if (mode_is("launch")) {
        for (cl_uint i = 0; i < count; i++) {
            cl_event event = NULL;
            rig_launch(rig, i, &event);
            OK(clReleaseEvent(event));
            if (i % 256 == 255)
                OK(clFinish(rig->queue));
        }
    } else {
        OK(!mode_is("transfer"));
        for (cl_uint i = 0; i < count; i++)
            rig_round_trip(rig, i + 1);
    }
}

static void run_fixtures(cl_uint how_many)
{
    for (cl_uint i = 0; i < how_many; i++) {
        begin_test();
        struct rig fixture = rig_init(64, 0);
        rig_finish(&fixture);
        end_test();
    }
}

static void *work(void *elapsed)
{
    bool is_fixture = mode_is("fixture");
    cl_command_queue_properties flags = getenv("LOAD_PROFILED") ? CL_QUEUE_PROFILING_ENABLE : 0;
    struct rig rig = is_fixture ? (struct rig){0} : rig_init(mode_is("transfer") ? 1 << 20 : 64, flags);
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
        rig_finish(&rig);
    return NULL;
}

int main(int argc, char **argv)
{
    unsigned threads = argc > 3 ? (unsigned)strtoul(argv[3], NULL, 10) : 1;
    if (argc < 3 || threads < 1 || threads > MOST_THREADS)
        return fputs("usage: load call|launch|transfer|fixture COUNT [THREADS]\n", stderr), 2;
    mode = argv[1];
    count = (cl_uint)strtoul(argv[2], NULL, 10);
    begin_test();
    rig_find_device();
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
