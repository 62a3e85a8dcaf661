/* Correct programs of awkward shapes, which show what grows faster than its job. Usage: shapes SHAPE COUNT. */
#include "bench/rig.h"

#include <pthread.h>
#include <string.h>

enum { SMALL_BYTES = 64 };

static cl_mem new_buffer(const struct rig *rig, size_t bytes)
{
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(rig->context, 0, bytes, NULL, &status);
    OK(status);
    return buffer;
}

static void fill_with_noise(uint64_t *words, size_t bytes)
{
    uint64_t state = 1;
    for (size_t i = 0; i < bytes / sizeof *words; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        words[i] = state ^ state >> 32;
    }
}

/* Writes and reads back, in `count` pieces that do not block. */
static void move_pieces(const struct rig *rig, const void *data, size_t count, size_t bytes)
{
    char *back = malloc(count * bytes);
    cl_mem buffer = new_buffer(rig, count * bytes);
    for (size_t at = 0; at < count * bytes; at += bytes) {
        OK(clEnqueueWriteBuffer(rig->queue, buffer, CL_FALSE, at, bytes, (const char *)data + at, 0, NULL, NULL));
        OK(clEnqueueReadBuffer(rig->queue, buffer, CL_FALSE, at, bytes, back + at, 0, NULL, NULL));
    }
    OK(clFinish(rig->queue));
    OK(memcmp(data, back, count * bytes) != 0);
    OK(clReleaseMemObject(buffer));
    free(back);
}

static void small_transfers(struct rig *rig, size_t count)
{
    uint64_t *data = malloc(count * SMALL_BYTES);
    fill_with_noise(data, count * SMALL_BYTES);
    move_pieces(rig, data, count, SMALL_BYTES);
    free(data);
}

static void huge_noise(struct rig *rig, size_t mib)
{
    uint64_t *data = malloc(mib << 20);
    fill_with_noise(data, mib << 20);
    move_pieces(rig, data, 1, mib << 20);
    free(data);
}

static void huge_ramp(struct rig *rig, size_t mib)
{
    cl_uint *data = malloc(mib << 20);
    for (size_t i = 0; i < (mib << 20) / sizeof *data; i++)
        data[i] = (cl_uint)(i / 16);
    move_pieces(rig, data, 1, mib << 20);
    free(data);
}

/* pocl takes quadratic time over one list, so the lists grow in number and not in length. */
static void long_wait_lists(struct rig *rig, size_t count)
{
    cl_event events[1000];
    cl_uint length = sizeof events / sizeof(cl_event);
    for (size_t list = 0; list < count; list++) {
        for (cl_uint i = 0; i < length; i++)
            rig_launch(rig, i, &events[i]);
        OK(clEnqueueMarkerWithWaitList(rig->queue, length, events, NULL));
        OK(clWaitForEvents(length, events));
        for (cl_uint i = 0; i < length; i++)
            OK(clReleaseEvent(events[i]));
    }
}

static void *live_briefly(void *rig)
{
    OK(clReleaseMemObject(new_buffer(rig, SMALL_BYTES)));
    return NULL;
}

static void short_threads(struct rig *rig, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        pthread_t thread;
        OK(pthread_create(&thread, NULL, live_briefly, rig) || pthread_join(thread, NULL));
    }
}

static void live_objects(struct rig *rig, size_t count)
{
    cl_mem *buffers = calloc(count, sizeof(cl_mem));
    for (size_t i = 0; i < count; i++)
        buffers[i] = new_buffer(rig, SMALL_BYTES);
    for (size_t i = 0; i < count; i++)
        OK(clReleaseMemObject(buffers[i]));
    free(buffers);
}

static void queued_commands(struct rig *rig, size_t count)
{
    cl_event gate = clCreateUserEvent(rig->context, NULL);
    OK(clEnqueueMarkerWithWaitList(rig->queue, 1, &gate, NULL));
    for (size_t i = 0; i < count; i++)
        OK(clEnqueueNDRangeKernel(rig->queue, rig->kernel, 1, NULL, &rig->n, NULL, 0, NULL, NULL));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clReleaseEvent(gate));
}

/* Reads on an out-of-order queue, which the program waits for one by one. */
static void unordered_reads(struct rig *rig, size_t count)
{
    cl_command_queue queue =
        clCreateCommandQueue(rig->context, rig_device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    cl_event gate = clCreateUserEvent(rig->context, NULL);
    cl_event *events = calloc(count, sizeof(cl_event));
    cl_uint *words = calloc(count, sizeof *words);
    for (size_t i = 0; i < count; i++)
        OK(clEnqueueReadBuffer(queue, rig->in, CL_FALSE, 0, sizeof *words, &words[i], 1, &gate, &events[i]));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    for (size_t i = 0; i < count; i++)
        OK(clWaitForEvents(1, &events[i]) || clReleaseEvent(events[i]));
    OK(clReleaseEvent(gate) || clReleaseCommandQueue(queue));
    free(words);
    free(events);
}

static void long_source(struct rig *rig, size_t kib)
{
    char *text = NULL;
    size_t size = 0;
    FILE *source = open_memstream(&text, &size);
    for (unsigned i = 0; (size_t)ftell(source) < kib << 10; i++)
        fprintf(source, "#define STEP_%u %uu\nstatic uint step_%u(uint x) { return x * STEP_%u + 1; }\n", i, i, i, i);
    fputs("kernel void add(global uint *out, global const uint *in, uint k)"
          "{ size_t i = get_global_id(0); out[i] = step_1(in[i]) - 1 + k; }",
          source);
    fclose(source);
    OK(clReleaseKernel(rig->kernel) || clReleaseProgram(rig->program));
    rig->program = clCreateProgramWithSource(rig->context, 1, (const char **)&text, NULL, NULL);
    OK(clBuildProgram(rig->program, 1, &rig_device, "-w", NULL, NULL));
    rig->kernel = clCreateKernel(rig->program, "add", NULL);
    free(text);
}

static const struct {
    const char *name;
    void (*run)(struct rig *rig, size_t count);
} shapes[] = {
    {"waits", long_wait_lists},     {"threads", short_threads}, {"objects", live_objects}, {"queued", queued_commands},
    {"unordered", unordered_reads}, {"small", small_transfers}, {"noise", huge_noise},     {"ramp", huge_ramp},
    {"source", long_source},
};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 3 && i < sizeof shapes / sizeof *shapes; i++) {
        if (strcmp(argv[1], shapes[i].name) != 0)
            continue;
        rig_find_device();
        struct rig rig = rig_init(64, 0);
        shapes[i].run(&rig, strtoul(argv[2], NULL, 10));
        rig_round_trip(&rig, 2);
        rig_finish(&rig);
        return 0;
    }
    fputs("usage: shapes waits|threads|objects|queued|unordered|small COUNT, noise|ramp MIB, or source KIB\n", stderr);
    return 2;
}
