#include "mock/deferral.h"

#include "base/blob.h"
#include "base/hash.h"
#include "mock/spares.h"

#include <stdlib.h>

struct deferrals deferrals;

static struct deferral ring = {.older = &ring, .newer = &ring};
static size_t wanted_unflushed;

/* A binary heap of those that may run, with room for all. */
static struct blob heap_memory;
static size_t heap_count;

static struct deferral **heap(void)
{
    return (struct deferral **)heap_memory.bytes;
}

static void offer(struct deferral *deferral)
{
    if (!deferral->is_flushed || !deferral->is_wanted || deferral->event->awaited || deferral->is_drawable)
        return;
    deferral->is_drawable = true;
    size_t at = heap_count++;
    for (; at > 0 && deferral->rank < heap()[(at - 1) / 2]->rank; at = (at - 1) / 2)
        heap()[at] = heap()[(at - 1) / 2];
    heap()[at] = deferral;
}

void deferral_offer(struct event *event)
{
    offer(event->deferral);
}

struct event *deferral_draw(void)
{
    if (heap_count == 0)
        return NULL;
    struct event *drawn = heap()[0]->event;
    struct deferral *moved = heap()[--heap_count];
    size_t at = 0;
    for (size_t child = 1; child < heap_count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap_count && heap()[child + 1]->rank < heap()[child]->rank;
        if (moved->rank <= heap()[child]->rank)
            break;
        heap()[at] = heap()[child];
    }
    heap()[at] = moved;
    return drawn;
}

bool deferral_begin(struct event *event, size_t most_causes, enum sight sight)
{
    size_t heap_bytes = (deferrals.count + 1) * sizeof(void *);
    heap_memory.size = heap_count * sizeof(void *);
    struct deferral *deferral = blob_reserve(&heap_memory, heap_bytes - heap_memory.size)
                                    ? spares_take(sizeof *deferral + most_causes * sizeof(void *))
                                    : NULL;
    if (!deferral)
        return false;
    deferrals.count++;
    deferrals.serial++;
    *deferral = (struct deferral){.event = event,
                                  .older = ring.older,
                                  .newer = &ring,
                                  .rank = hash_bytes(&deferrals.serial, sizeof deferrals.serial, mock_settings.seed),
                                  .sight = sight};
    ring.older = ring.older->newer = event->deferral = deferral;
    return true;
}

void deferral_add_cause(struct event *event, struct event *cause)
{
    if (cause->deferral)
        event->deferral->causes[event->deferral->cause_count++] = object_hold(cause);
}

void deferral_end(struct event *event)
{
    struct deferral *deferral = event->deferral;
    event->deferral = NULL;
    deferral->older->newer = deferral->newer;
    deferral->newer->older = deferral->older;
    deferrals.count--;
    deferrals.ended++;
    deferrals.flushed[deferral->sight] -= deferral->is_flushed;
    wanted_unflushed -= deferral->is_wanted && !deferral->is_flushed;
    for (size_t i = 0; i < deferral->cause_count; i++)
        object_drop(deferral->causes[i]);
    spares_give(deferral, sizeof *deferral + deferral->cause_count * sizeof(void *));
}

static void push_unless_wanted(struct deferral **stack, struct deferral *deferral)
{
    if (!deferral || deferral->is_wanted)
        return;
    deferral->is_wanted = true;
    wanted_unflushed += !deferral->is_flushed;
    offer(deferral);
    deferral->next_visit = *stack;
    *stack = deferral;
}

void deferral_want(struct event *event)
{
    struct deferral *stack = NULL;
    push_unless_wanted(&stack, event->deferral);
    for (struct deferral *each = NULL; (each = stack);) {
        stack = each->next_visit;
        for (size_t i = 0; i < each->cause_count; i++)
            push_unless_wanted(&stack, each->causes[i]->deferral);
    }
}

void deferral_add_callback(struct event *event)
{
    struct deferral *deferral = event->deferral;
    if (!deferral)
        return;
    deferrals.flushed[deferral->sight] -= deferral->is_flushed;
    deferral->sight = SIGHT_CALLBACK;
    deferrals.flushed[deferral->sight] += deferral->is_flushed;
    deferral_want(event);
}

/* These take part in the draw from their flush on, so that work may overtake that of the queue which is waited for.
 * The others touch the host's memory or merely wait, and are the more hostile the later they run. */
static bool is_device_work(cl_command_type type)
{
    switch (type) {
    case CL_COMMAND_NDRANGE_KERNEL:
    case CL_COMMAND_TASK:
    case CL_COMMAND_NATIVE_KERNEL:
    case CL_COMMAND_COPY_BUFFER:
    case CL_COMMAND_COPY_BUFFER_RECT:
    case CL_COMMAND_COPY_IMAGE:
    case CL_COMMAND_COPY_IMAGE_TO_BUFFER:
    case CL_COMMAND_COPY_BUFFER_TO_IMAGE:
    case CL_COMMAND_FILL_BUFFER:
    case CL_COMMAND_FILL_IMAGE:
    case CL_COMMAND_SVM_MEMFILL:
        return true;
    default:
        return false;
    }
}

static bool is_unflushed(const struct event *event)
{
    return event && event->deferral && !event->deferral->is_flushed;
}

void deferral_flush(struct queue *queue)
{
    struct event *first = NULL;
    for (struct event *each = queue->last; is_unflushed(each); each = each->earlier)
        first = each;
    for (struct event *each = first; each; each = each->later) {
        struct deferral *deferral = each->deferral;
        deferral->is_flushed = true;
        deferrals.flushed[deferral->sight]++;
        wanted_unflushed -= deferral->is_wanted;
        event_set_status(each, CL_SUBMITTED);
        offer(deferral);
        if (is_device_work(each->type))
            deferral_want(each);
    }
}

void deferrals_want_flushed(enum sight least)
{
    for (const struct deferral *each = ring.newer; each != &ring; each = each->newer)
        if (each->is_flushed && each->sight >= least)
            deferral_want(each->event);
}

void deferrals_flush_and_want(void)
{
    for (const struct deferral *each = ring.newer; each != &ring; each = each->newer) {
        deferral_flush(each->event->queue);
        deferral_want(each->event);
    }
}

bool deferrals_flush_wanted(void)
{
    bool was_needed = wanted_unflushed > 0;
    for (const struct deferral *each = ring.newer; wanted_unflushed && each != &ring; each = each->newer)
        if (each->is_wanted)
            deferral_flush(each->event->queue);
    return was_needed;
}

struct event *deferral_find_unflushed(struct event *event)
{
    static uint64_t visit;
    struct deferral *stack = wanted_unflushed ? event->deferral : NULL;
    if (stack)
        stack->next_visit = NULL;
    visit++;
    for (struct deferral *each = NULL; (each = stack);) {
        if (!each->is_flushed && each->event->awaited == 0)
            return each->event;
        stack = each->next_visit;
        for (size_t i = 0; i < each->cause_count; i++) {
            struct deferral *cause = each->causes[i]->deferral;
            if (cause && cause->visit != visit) {
                cause->visit = visit;
                cause->next_visit = stack;
                stack = cause;
            }
        }
    }
    return NULL;
}

void deferrals_reset(void)
{
    deferrals = (struct deferrals){0};
    heap_count = 0;
}
