/* Many commands at once: graphs drawn at random, and shapes that a careless checker takes quadratic time for. */
#include "misuse.h"

#include <stdint.h>

enum { GRAPH_COUNT = 300, GRAPH_SIZE = 40, QUEUE_COUNT = 12, BUFFER_COUNT = 6 };

/* Sets of commands are bits. */
struct graph {
    cl_event events[GRAPH_SIZE];
    uint64_t reached[GRAPH_SIZE]; /* the command and all that it waits for */
    uint64_t all_of[QUEUE_COUNT], barrier_of[QUEUE_COUNT], writers[BUFFER_COUNT], ended;
};

static size_t draw(size_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 33) % limit;
}

/* Odd queues are out of order. Returns whether the command races. */
static bool add_command(struct graph *graph, size_t index, const cl_command_queue *queues, const cl_mem *buffers)
{
    enum { MARKER, BARRIER };
    size_t queue = draw(QUEUE_COUNT);
    size_t kind = draw(6);
    size_t buffer = draw(BUFFER_COUNT);
    cl_uint count = index ? (cl_uint)draw(4) : 0;
    cl_event list[4];
    uint64_t before = queue % 2 == 0 || (kind <= BARRIER && !count) ? graph->all_of[queue] : graph->barrier_of[queue];
    for (size_t i = 0; i < count; i++) {
        size_t earlier = index - 1 - draw(index < 8 ? index : 8);
        list[i] = graph->events[earlier];
        before |= graph->reached[earlier];
    }
    cl_event *event = &graph->events[index];
    if (kind <= BARRIER)
        OK((kind == MARKER ? clEnqueueMarkerWithWaitList : clEnqueueBarrierWithWaitList)(queues[queue], count,
                                                                                         count ? list : NULL, event));
    else
        OK(clEnqueueFillBuffer(queues[queue], buffers[buffer], "", 1, 0, 4, count, count ? list : NULL, event));
    OK(clFlush(queues[queue]));
    graph->reached[index] = before | UINT64_C(1) << index;
    graph->all_of[queue] |= graph->reached[index];
    graph->barrier_of[queue] |= kind == BARRIER ? graph->reached[index] : 0;
    bool races = kind > BARRIER && graph->writers[buffer] & ~before & ~graph->ended;
    graph->writers[buffer] |= (uint64_t)(kind > BARRIER) << index;
    return races;
}

/* Prints how many commands race with an earlier one. */
DEFINE(random_graphs)
{
    cl_command_queue queues[QUEUE_COUNT];
    cl_mem buffers[BUFFER_COUNT];
    size_t race_count = 0;
    for (size_t i = 0; i < QUEUE_COUNT; i++)
        queues[i] = clCreateCommandQueue(rig.context, rig.device, i % 2 * CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    for (size_t i = 0; i < BUFFER_COUNT; i++)
        buffers[i] = new_buffer(4);
    for (size_t round = 0; round < GRAPH_COUNT; round++) {
        struct graph graph = {0};
        for (size_t i = 0; i < GRAPH_SIZE; i++) {
            race_count += add_command(&graph, i, queues, buffers);
            size_t awaited = draw(8 * (i + 1));
            if (awaited <= i) {
                OK(clWaitForEvents(1, &graph.events[awaited]));
                graph.ended |= graph.reached[awaited];
            }
        }
        for (size_t i = 0; i < QUEUE_COUNT; i++)
            OK(clFinish(queues[i]));
        for (size_t i = 0; i < GRAPH_SIZE; i++)
            OK(clReleaseEvent(graph.events[i]));
    }
    for (size_t i = 0; i < QUEUE_COUNT; i++)
        OK(clReleaseCommandQueue(queues[i]));
    printf("%zu\n", race_count);
}

static size_t crowd(void)
{
    const char *count = getenv("CROWD");
    return count ? strtoul(count, NULL, 10) : 1000;
}

DEFINE(parts_then_readers_then_parts)
{
    cl_mem buffer = new_buffer(4 * crowd());
    cl_mem copy = new_buffer(4 * crowd());
    for (size_t round = 0; round < 2; round++) {
        for (size_t i = 0; i < crowd(); i++)
            fill_on(unordered, buffer, 4 * (i * 7919 % crowd()), 4);
        OK(clEnqueueBarrier(unordered));
        for (size_t i = 0; i < crowd(); i++)
            OK(clEnqueueCopyBuffer(unordered, buffer, copy, 0, 4 * i, 4, 0, NULL, NULL));
        OK(clEnqueueBarrier(unordered));
    }
}

DEFINE(line_of_queues)
{
    cl_command_queue *queues = calloc(crowd(), sizeof(cl_command_queue));
    cl_event last = NULL;
    for (size_t i = 0; i < crowd(); i++) {
        cl_event event = NULL;
        queues[i] = clCreateCommandQueue(rig.context, rig.device, 0, NULL);
        OK(rig_launch(queues[i], last ? &last : NULL, &event) || clEnqueueMarkerWithWaitList(queues[i], 0, NULL, NULL));
        OK(last ? clReleaseEvent(last) : CL_SUCCESS);
        last = event;
    }
    for (size_t i = 0; i < crowd(); i++)
        OK(clFlush(queues[i]));
    for (size_t i = 0; i < crowd(); i++)
        OK(clFinish(queues[i]) || clReleaseCommandQueue(queues[i]));
    *new_event() = last;
    free(queues);
}

DEFINE(all_behind_a_user_event)
{
    cl_event gate = *new_event() = clCreateUserEvent(rig.context, NULL);
    for (size_t i = 0; i < crowd(); i++)
        OK(rig_launch(rig.queue, &gate, NULL));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
}

/* Records of all lengths, up to several pages. */
DEFINE(long_records)
{
    static char name[20000];
    for (size_t i = 0; i < crowd(); i++) {
        size_t length = i % 20 ? 1 + i % 20 * 47 : sizeof name - 1;
        memset(name, 'a' + (int)(i % 26), length);
        name[length] = 0;
        CHECK(!clGetExtensionFunctionAddress(name));
        OK(rig_launch(rig.queue, NULL, NULL));
    }
}

const struct scenario scenarios[] = {
    SCENARIO(random_graphs),  SCENARIO(parts_then_readers_then_parts),
    SCENARIO(line_of_queues), SCENARIO(all_behind_a_user_event),
    SCENARIO(long_records),   {0},
};
