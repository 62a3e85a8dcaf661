/* The draws, the objects and the order of commands behind sequences.c. No draw depends on what a driver answers. */
#pragma once

#include "rig.h"

#include <inttypes.h>

enum { STEPS = 200, SLOTS = 4, LARGEST = 4096, SIDE = 8, ALIGNMENT = 128 };

struct memory {
    cl_mem handle;
    size_t bytes;
    const uint8_t *root; /* equal for objects that share memory */
    bool is_part;
};

static struct {
    uint64_t state;
    const char *avoided; /* " OPERATION:FLAW " for each */
    const char *operation, *flaw;
    cl_command_queue queues[3], foreign_queue;
    struct memory buffers[SLOTS];
    cl_mem images[2];
    uint8_t *shared; /* coarse-grained SVM of LARGEST bytes */
    cl_event last, gate;
    int step, settled_steps;
} run;

/* Each step has host memory of its own, so that none is reused while a command may need it. */
static _Alignas(ALIGNMENT) uint8_t hosts[STEPS + SLOTS][2 * LARGEST];
static bool is_shown[STEPS + SLOTS];

static size_t draw(size_t count)
{
    run.state = run.state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(run.state >> 33) % count;
}

static bool is_avoided(const char *name)
{
    char word[100];
    snprintf(word, sizeof word, " %s:%s ", run.operation, name);
    return strstr(run.avoided, word);
}

/* A call has at most one, because the specification does not say which of two errors it gives. */
static bool flaw(const char *name)
{
    if (run.flaw || draw(32) != 0 || is_avoided(name))
        return false;
    run.flaw = name;
    return true;
}

static void show_bytes(int step, const void *bytes, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = (hash + ((const uint8_t *)bytes)[i] + 1) * 1099511628211U;
    printf("%d data %" PRIx64 "\n", step, hash);
}

/* Returns whether the call was meant to succeed. */
static bool show(cl_int status)
{
    printf("%d %s:%s %d\n", run.step, run.operation, run.flaw ? run.flaw : "valid", status);
    return !run.flaw;
}

static uint8_t *source(void)
{
    size_t spread = draw(2) ? 256 : 2;
    for (size_t i = 0; i < sizeof *hosts; i++)
        hosts[run.step][i] = (uint8_t)draw(spread);
    return hosts[run.step];
}

/* What arrives there is shown at the next settle(). */
static uint8_t *destination(void)
{
    is_shown[run.step] = true;
    return memset(hosts[run.step], 0, sizeof *hosts);
}

struct command {
    cl_command_queue queue;
    cl_uint count;
    const cl_event *list;
    cl_event events[2], made;
};

#define ORDER(command) (command).count, (command).list, &(command).made

/* Each command waits for the one before it, so that the data is defined whichever queues they are in. */
static void begin(struct command *command)
{
    *command = (struct command){run.queues[draw(3)], run.gate ? 2 : 1, command->events, {run.last, run.gate}, NULL};
    if (flaw("no-queue"))
        command->queue = NULL;
    if (flaw("foreign-queue"))
        command->queue = run.foreign_queue;
    if (flaw("no-list"))
        command->list = NULL;
    if (flaw("no-count"))
        command->count = 0;
    if (flaw("null-event"))
        command->events[0] = NULL;
}

static bool end(struct command *command, cl_int status)
{
    if (status == CL_SUCCESS) {
        OK(clReleaseEvent(run.last));
        run.last = command->made;
        OK(clFlush(command->queue));
    }
    return show(status);
}

static cl_bool blocking(void)
{
    return draw(2) && !run.gate;
}

static void open_gate(void)
{
    if (run.gate) {
        OK(clSetUserEventStatus(run.gate, CL_COMPLETE));
        OK(clReleaseEvent(run.gate));
    }
    run.gate = NULL;
}

static void settle(void)
{
    open_gate();
    OK(clWaitForEvents(1, &run.last));
    for (; run.settled_steps < run.step; run.settled_steps++)
        if (is_shown[run.settled_steps])
            show_bytes(run.settled_steps, hosts[run.settled_steps], sizeof *hosts);
}

/* The first is never a part of another. */
static struct memory *any_buffer(void)
{
    struct memory *buffer = &run.buffers[draw(SLOTS)];
    return buffer->is_part && is_avoided("part") ? run.buffers : buffer;
}

static cl_mem handle_of(cl_mem handle)
{
    return flaw("no-object") ? NULL : handle;
}

struct range {
    size_t offset, bytes;
};

/* Of whole units. */
static struct range range_in(size_t bytes, size_t unit)
{
    size_t first = draw(bytes / unit);
    struct range range = {first * unit, (1 + draw(bytes / unit - first)) * unit};
    if (flaw("overrun"))
        range.bytes = bytes - range.offset + ALIGNMENT;
    if (flaw("wrapping-offset"))
        range.offset = -range.bytes / ALIGNMENT * ALIGNMENT + (range.bytes > ALIGNMENT ? ALIGNMENT : 0);
    return range;
}

struct box {
    size_t origin[3], region[3];
};

static struct box box_in(size_t width, size_t height, size_t depth)
{
    struct box box = {{draw(width), draw(height), draw(depth)}, {0}};
    const size_t sides[] = {width, height, depth};
    for (size_t i = 0; i < 3; i++)
        box.region[i] = 1 + draw(sides[i] - box.origin[i]);
    if (flaw("empty-region"))
        box.region[draw(3)] = 0;
    if (flaw("far-origin"))
        box.origin[1] = LARGEST;
    return box;
}
