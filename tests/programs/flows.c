/* The ways in which a buffer's data goes to the device and back. */
#include "rig.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HALF = RIG_COUNT / 2 };

static cl_int in[RIG_COUNT], out[RIG_COUNT];

static void put(cl_bool blocking, const cl_int *from, const cl_event *after)
{
    OK(clEnqueueWriteBuffer(rig.queue, rig.buffer, blocking, 0, RIG_BYTES, from, after != NULL, after, NULL));
}

static void get(cl_bool blocking, cl_int *to, cl_event *event)
{
    OK(clEnqueueReadBuffer(rig.queue, rig.buffer, blocking, 0, RIG_BYTES, to, 0, NULL, event));
}

static void add(void)
{
    OK(rig_launch(rig.queue, NULL, NULL));
}

static void start_from(cl_int first)
{
    rig_fill(in, RIG_COUNT, first);
    put(CL_TRUE, in, NULL);
    add();
}

static void expect(cl_int first)
{
    get(CL_TRUE, out, NULL);
    CHECK(rig_holds(out, RIG_COUNT, first));
}

static void use_buffer(cl_mem buffer)
{
    CHECK(buffer != NULL);
    rig.buffer = buffer;
    OK(clSetKernelArg(rig.add, 0, sizeof(cl_mem), &buffer));
}

/* Holds back what is enqueued after it. */
static cl_event close_gate(void)
{
    cl_event gate = clCreateUserEvent(rig.context, NULL);
    OK(clEnqueueBarrierWithWaitList(rig.queue, 1, &gate, NULL));
    return gate;
}

static void pass_gate(cl_event gate)
{
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(rig.queue));
}

static cl_int *map(cl_mem buffer, cl_bool blocking, cl_map_flags flags)
{
    cl_int *pointer = clEnqueueMapBuffer(rig.queue, buffer, blocking, flags, 0, RIG_BYTES, 0, NULL, NULL, NULL);
    CHECK(pointer != NULL);
    return pointer;
}

static void unmap(cl_mem buffer, void *pointer)
{
    OK(clEnqueueUnmapMemObject(rig.queue, buffer, pointer, 0, NULL, NULL));
}

static void blocking(void)
{
    start_from(100);
    expect(101);
    CHECK(clEnqueueWriteBuffer(rig.queue, rig.buffer, CL_TRUE, 4, RIG_BYTES, in, 0, NULL, NULL) == CL_INVALID_VALUE);
}

static void non_blocking(void)
{
    cl_event gate = close_gate();
    cl_event event = NULL;
    rig_fill(in, RIG_COUNT, 100);
    put(CL_FALSE, in, NULL);
    add();
    get(CL_FALSE, out, &event);
    cl_uint references = 0;
    OK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof references, &references, NULL));
    SHOW(references);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &event));
    CHECK(rig_holds(out, RIG_COUNT, 101));
    rig_fill(out, RIG_COUNT, 0);
}

/* Four rows of four values, each a row of five apart on the host. */
static void rectangles(void)
{
    size_t zero[3] = {0};
    size_t origin[3] = {4, 1, 0};
    size_t region[3] = {16, 2, 2};
    rig_fill(in, RIG_COUNT, 100);
    OK(clEnqueueWriteBufferRect(rig.queue, rig.buffer, CL_TRUE, zero, origin, region, 0, 0, 20, 60, in, 0, NULL, NULL));
    add();
    OK(clEnqueueReadBufferRect(rig.queue, rig.buffer, CL_FALSE, zero, origin, region, 0, 0, 20, 60, out, 0, NULL,
                               NULL));
    OK(clFinish(rig.queue));
    CHECK(rig_holds(out + 6, 4, 107) && out[10] == 0 && rig_holds(out + 26, 4, 127));
}

static void host_pointers(void)
{
    static _Alignas(4096) cl_int backing[RIG_COUNT];
    rig_fill(in, RIG_COUNT, 100);
    use_buffer(clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, RIG_BYTES, in, NULL));
    add();
    expect(101);
    rig_fill(backing, RIG_COUNT, 200);
    use_buffer(clCreateBuffer(rig.context, CL_MEM_USE_HOST_PTR, RIG_BYTES, backing, NULL));
    add();
    CHECK(map(rig.buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE) == backing && rig_holds(backing, RIG_COUNT, 201));
    rig_fill(backing, RIG_COUNT, 300);
    unmap(rig.buffer, backing);
    add();
    expect(301);
}

static void sub_buffers(void)
{
    enum { SKIPPED = 1024 };
    static cl_int all[SKIPPED + RIG_COUNT];
    rig_fill(all, SKIPPED + RIG_COUNT, 0);
    cl_mem parent = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, sizeof all, all, NULL);
    cl_buffer_region region = {SKIPPED * sizeof(cl_int), RIG_BYTES};
    use_buffer(clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL));
    add();
    expect(SKIPPED + 1);
    OK(clEnqueueReadBuffer(rig.queue, parent, CL_TRUE, 0, sizeof all, all, 0, NULL, NULL));
    CHECK(rig_holds(all, SKIPPED, 0) && rig_holds(all + SKIPPED, RIG_COUNT, SKIPPED + 1));
}

static void maps(void)
{
    cl_int *pointer = map(rig.buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION);
    rig_fill(pointer, RIG_COUNT, 100);
    unmap(rig.buffer, pointer);
    add();
    pointer = map(rig.buffer, CL_FALSE, CL_MAP_WRITE);
    OK(clFinish(rig.queue));
    CHECK(rig_holds(pointer, RIG_COUNT, 101));
    rig_fill(pointer, RIG_COUNT, 200);
    unmap(rig.buffer, pointer);
    add();
    pointer = map(rig.buffer, CL_TRUE, CL_MAP_READ);
    cl_int *again = map(rig.buffer, CL_TRUE, CL_MAP_READ);
    unmap(rig.buffer, pointer);
    CHECK(rig_holds(again, RIG_COUNT, 201));
    unmap(rig.buffer, again);
    OK(clFinish(rig.queue));
}

static void unmap_before_map_ends(void)
{
    start_from(100);
    cl_event gate = close_gate();
    unmap(rig.buffer, map(rig.buffer, CL_FALSE, CL_MAP_WRITE));
    add();
    pass_gate(gate);
    expect(102);
}

static void pinned_staging(void)
{
    cl_mem pinned = clCreateBuffer(rig.context, CL_MEM_ALLOC_HOST_PTR, RIG_BYTES, NULL, NULL);
    cl_int *staging = map(pinned, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION);
    rig_fill(staging, RIG_COUNT, 100);
    put(CL_FALSE, staging, NULL);
    add();
    get(CL_FALSE, staging, NULL);
    OK(clFinish(rig.queue));
    CHECK(rig_holds(staging, RIG_COUNT, 101));
    unmap(pinned, staging);
    OK(clFinish(rig.queue));
}

/* The write sends on what the read brings, and the host's own second half. */
static void read_then_write(void)
{
    start_from(100);
    cl_event gate = close_gate();
    rig_fill(out + HALF, HALF, 500);
    OK(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_FALSE, 0, RIG_BYTES / 2, out, 0, NULL, NULL));
    put(CL_FALSE, out, NULL);
    add();
    pass_gate(gate);
    get(CL_TRUE, in, NULL);
    CHECK(rig_holds(in, HALF, 102) && rig_holds(in + HALF, HALF, 501));
}

static void chain(void)
{
    start_from(100);
    cl_event gate = close_gate();
    for (int i = 0; i < 3; i++) {
        get(CL_FALSE, out, NULL);
        put(CL_FALSE, out, NULL);
        add();
    }
    pass_gate(gate);
    CHECK(rig_holds(out, RIG_COUNT, 103));
    expect(104);
}

/* The specification forbids this change, and drivers let it through. */
static void changed_behind_gate(void)
{
    cl_event gate = clCreateUserEvent(rig.context, NULL);
    rig_fill(in, RIG_COUNT, 100);
    put(CL_FALSE, in, &gate);
    add();
    rig_fill(in, RIG_COUNT, 200);
    pass_gate(gate);
    expect(201);
}

static void *open_gate_later(void *gate)
{
    usleep(20000);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    return NULL;
}

static void gate_on_other_thread(void)
{
    for (int round = 0; round < 2; round++) {
        cl_event gate = clCreateUserEvent(rig.context, NULL);
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, open_gate_later, gate) == 0);
        rig_fill(in, RIG_COUNT, 100 + 100 * round);
        put(round == 0, in, &gate);
        add();
        expect(101 + 100 * round);
        pthread_join(thread, NULL);
    }
}

static const cl_icd_dispatch *drivers_table;
static cl_event early_read;

static void *read_early(void *unused)
{
    OK(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_FALSE, 0, RIG_BYTES, out, 0, NULL, &early_read));
    return unused;
}

static cl_int CL_API_CALL enqueue_late(cl_command_queue queue, cl_uint count, const cl_event *events, cl_event *event)
{
    pthread_t thread;
    *(const cl_icd_dispatch **)queue = drivers_table;
    CHECK(pthread_create(&thread, NULL, read_early, NULL) == 0 && pthread_join(thread, NULL) == 0);
    return drivers_table->clEnqueueBarrierWithWaitList(queue, count, events, event);
}

/* Gives the object a copy of its driver's table, to be changed. */
static cl_icd_dispatch *take_table(void *object)
{
    static cl_icd_dispatch table;
    drivers_table = *(const cl_icd_dispatch **)object;
    memcpy(&table, drivers_table, offsetof(cl_icd_dispatch, clCreateCommandQueueWithProperties));
    *(const cl_icd_dispatch **)object = &table;
    return &table;
}

/* A read gets ahead of a barrier whose call started first: we hold that call up at the driver's door. */
static void overtaken_gate(void)
{
    rig_fill(in, RIG_COUNT, 100);
    put(true, in, NULL);
    add();
    cl_event gate = clCreateUserEvent(rig.context, NULL);
    take_table(rig.queue)->clEnqueueBarrierWithWaitList = enqueue_late;
    OK(clEnqueueBarrierWithWaitList(rig.queue, 1, &gate, NULL));
    OK(clWaitForEvents(1, &early_read));
    CHECK(rig_holds(out, RIG_COUNT, 101));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    add();
    expect(102);
}

static cl_int CL_API_CALL refuse_finish(cl_command_queue queue)
{
    *(const cl_icd_dispatch **)queue = drivers_table;
    return CL_OUT_OF_RESOURCES;
}

static cl_int CL_API_CALL refuse_wait(cl_uint count, const cl_event *events)
{
    (void)count;
    *(const cl_icd_dispatch **)events[0] = drivers_table;
    return CL_OUT_OF_RESOURCES;
}

/* Two waits fail at the driver's door. Without that failure, neither would end. */
static void failed_waits(void)
{
    cl_event gate = close_gate();
    rig_fill(in, RIG_COUNT, 100);
    put(CL_FALSE, in, NULL);
    add();
    cl_event marker = NULL;
    OK(clEnqueueMarkerWithWaitList(rig.queue, 0, NULL, &marker));
    take_table(rig.queue)->clFinish = refuse_finish;
    CHECK(clFinish(rig.queue) == CL_OUT_OF_RESOURCES);
    take_table(marker)->clWaitForEvents = refuse_wait;
    CHECK(clWaitForEvents(1, &marker) == CL_OUT_OF_RESOURCES);
    pass_gate(gate);
    expect(101);
}

static void failed_gate(void)
{
    cl_event gate = clCreateUserEvent(rig.context, NULL);
    cl_event event = NULL;
    OK(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_FALSE, 0, RIG_BYTES, out, 1, &gate, &event));
    OK(clSetUserEventStatus(gate, -1));
    CHECK(clWaitForEvents(1, &event) != CL_SUCCESS);
}

static void CL_CALLBACK take_result(cl_event event, cl_int status, void *is_done)
{
    (void)event;
    CHECK(status == CL_COMPLETE && rig_holds(out, RIG_COUNT, 101));
    rig_fill(out, RIG_COUNT, 0);
    *(atomic_bool *)is_done = true;
}

static void callbacks(void)
{
    static atomic_bool is_done;
    start_from(100);
    cl_event gate = close_gate();
    cl_event event = NULL;
    get(CL_FALSE, out, &event);
    OK(clSetEventCallback(event, CL_COMPLETE, take_result, &is_done));
    OK(clReleaseEvent(event));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFlush(rig.queue));
    while (!is_done)
        sched_yield();
    expect(101);
}

static void CL_CALLBACK note_destruction(cl_mem buffer, void *is_done)
{
    (void)buffer;
    *(atomic_bool *)is_done = true;
}

static void destructor(void)
{
    static atomic_bool is_done;
    start_from(100);
    cl_event gate = close_gate();
    get(CL_FALSE, out, NULL);
    OK(clSetMemObjectDestructorCallback(rig.buffer, note_destruction, &is_done));
    OK(clReleaseMemObject(rig.buffer));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFlush(rig.queue));
    while (!is_done)
        sched_yield();
    CHECK(rig_holds(out, RIG_COUNT, 101));
}

enum { THREADS = 4, SHARE = RIG_COUNT / THREADS };

static void *read_share(void *start)
{
    cl_int *share = start;
    size_t first = (size_t)(share - out);
    for (int i = 0; i < 200; i++) {
        OK(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_FALSE, first * sizeof *out, SHARE * sizeof *out, share, 0,
                               NULL, NULL));
        OK(clFinish(rig.queue));
        CHECK(rig_holds(share, SHARE, 101 + (cl_int)first));
        rig_fill(share, SHARE, 0);
    }
    return NULL;
}

static void threads(void)
{
    pthread_t ids[THREADS];
    start_from(100);
    for (size_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&ids[i], NULL, read_share, out + i * SHARE) == 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(ids[i], NULL);
}

static void polling(void)
{
    cl_event event = NULL;
    start_from(100);
    get(CL_FALSE, out, &event);
    OK(clFlush(rig.queue));
    for (cl_int status = CL_QUEUED; status != CL_COMPLETE; usleep(100))
        OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    CHECK(rig_holds(out, RIG_COUNT, 101));
    rig_fill(out, RIG_COUNT, 0);
}

static void out_of_order(void)
{
    start_from(100);
    OK(clFinish(rig.queue));
    cl_command_queue queue =
        clCreateCommandQueue(rig.context, rig.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    cl_mem other = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, RIG_BYTES, in, NULL);
    cl_event gate = clCreateUserEvent(rig.context, NULL);
    cl_event event = NULL;
    OK(clEnqueueReadBuffer(queue, other, CL_FALSE, 0, RIG_BYTES, in, 1, &gate, NULL));
    OK(clEnqueueReadBuffer(queue, rig.buffer, CL_FALSE, 0, RIG_BYTES, out, 0, NULL, &event));
    OK(clWaitForEvents(1, &event));
    CHECK(rig_holds(out, RIG_COUNT, 101));
    rig_fill(out, RIG_COUNT, 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
}

static void fills(void)
{
    start_from(100);
    OK(clEnqueueFillBuffer(rig.queue, rig.buffer, &(cl_int){7}, sizeof(cl_int), 0, RIG_BYTES / 2, 0, NULL, NULL));
    add();
    get(CL_TRUE, out, NULL);
    CHECK(out[0] == 8 && out[HALF - 1] == 8 && rig_holds(out + HALF, HALF, 102 + HALF));
}

/* The program learns from the memory itself that the read is over, and then frees it. */
static void abandoned_read(void)
{
    cl_int *page = mmap(NULL, RIG_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    start_from(100);
    get(CL_FALSE, page, NULL);
    OK(clFlush(rig.queue));
    while (!rig_holds(page, RIG_COUNT, 101))
        usleep(1000);
    usleep(50000);
    munmap(page, RIG_BYTES);
    expect(101);
}

/* Returns the last value. */
static cl_uint fill_with_noise(cl_uint *values, size_t count)
{
    static cl_uint state = 1;
    for (size_t i = 0; i < count; i++)
        values[i] = state = state * 1664525 + 1013904223;
    return state;
}

static void fresh_noise(void)
{
    static cl_uint values[1 << 20];
    fill_with_noise(values, sizeof values / sizeof *values);
    use_buffer(clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL));
}

/* A megabyte of noise goes to and fro, and then one of zeros. */
static void bulk(void)
{
    static cl_uint values[(1 << 18) + 5];
    cl_uint state = fill_with_noise(values, sizeof values / sizeof *values);
    cl_mem buffer = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    for (int i = 0; i < 4; i++) {
        OK(clEnqueueReadBuffer(rig.queue, buffer, i % 2, 0, sizeof values, values, 0, NULL, NULL));
        OK(clEnqueueWriteBuffer(rig.queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    }
    CHECK(values[sizeof values / sizeof *values - 1] == state);
    memset(values, 0, sizeof values);
    OK(clEnqueueWriteBuffer(rig.queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    puts("done");
}

/* FLOWS_COUNT reads are pending at once. */
static void many_pending(void)
{
    const char *text = getenv("FLOWS_COUNT");
    size_t count = text ? strtoul(text, NULL, 10) : 1000;
    cl_int *values = calloc(count, sizeof *values);
    start_from(100);
    cl_event gate = close_gate();
    for (size_t i = 0; i < count; i++)
        OK(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_FALSE, 0, sizeof *values, &values[i], 0, NULL, NULL));
    pass_gate(gate);
    CHECK(values[0] == 101 && values[count - 1] == 101);
    free(values);
}

static void crash(void)
{
    start_from(100);
    expect(101);
    close_gate();
    get(CL_FALSE, out, NULL);
    raise(SIGKILL);
}

const struct scenario scenarios[] = {
    {"blocking", blocking},
    {"non-blocking", non_blocking},
    {"rectangles", rectangles},
    {"host-pointers", host_pointers},
    {"sub-buffers", sub_buffers},
    {"maps", maps},
    {"unmap-before-map-ends", unmap_before_map_ends},
    {"pinned-staging", pinned_staging},
    {"read-then-write", read_then_write},
    {"chain", chain},
    {"changed-behind-gate", changed_behind_gate},
    {"gate-on-other-thread", gate_on_other_thread},
    {"overtaken-gate", overtaken_gate},
    {"failed-waits", failed_waits},
    {"failed-gate", failed_gate},
    {"callbacks", callbacks},
    {"destructor", destructor},
    {"threads", threads},
    {"polling", polling},
    {"out-of-order", out_of_order},
    {"fills", fills},
    {"abandoned-read", abandoned_read},
    {"fresh-noise", fresh_noise},
    {"bulk", bulk},
    {"many-pending", many_pending},
    {"crash", crash},
    {0},
};
