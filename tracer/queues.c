#include "tracer/queues.h"

#include <search.h>
#include <stdlib.h>

pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;

static void *queues;
static void *clocks;
static _Atomic uint64_t additions; /* nothing else ends the timing of a handle */

/* Both kinds of entry start with their handle. */
static int compare_handles(const void *a, const void *b)
{
    uint64_t a_handle = word_at(a, 0);
    uint64_t b_handle = word_at(b, 0);
    return (a_handle > b_handle) - (a_handle < b_handle);
}

static void *find(void *const *tree, void *handle)
{
    void **node = tfind(&handle, tree, compare_handles);
    return node ? *node : NULL;
}

static void *find_or_add(void **tree, void *handle, size_t size)
{
    void **entry = find(tree, handle);
    if (entry || !(entry = calloc(1, size)))
        return entry;
    *entry = handle;
    if (tsearch(entry, tree, compare_handles))
        return entry;
    free(entry);
    return NULL;
}

struct queue *queues_find(cl_command_queue handle)
{
    return find(&queues, handle);
}

struct queue *queues_add(cl_command_queue handle, cl_device_id device, const cl_icd_dispatch *next)
{
    additions++;
    struct queue *old = queues_find(handle);
    if (old && (old->pending || old->is_collecting))
        tdelete(old, &queues, compare_handles); /* it lives on for its last commands */
    struct device_clock *clock = find_or_add(&clocks, device, sizeof *clock);
    struct queue *queue = clock ? find_or_add(&queues, handle, sizeof *queue) : NULL;
    if (queue) {
        blob_free(&queue->original_list);
        *queue = (struct queue){.handle = handle, .next = next, .clock = clock, .references = 1};
    }
    return queue;
}

struct queue *queues_find_forced(cl_command_queue handle)
{
    pthread_mutex_lock(&queue_lock);
    struct queue *queue = queues_find(handle);
    queue = queue && queue->is_forced ? queue : NULL;
    pthread_mutex_unlock(&queue_lock);
    return queue;
}

struct queue *queues_find_timed(struct queue_memo *memo, cl_command_queue handle)
{
    if (memo->queue && memo->handle == handle && memo->additions == additions)
        return memo->queue;
    pthread_mutex_lock(&queue_lock);
    struct queue *queue = queues_find(handle);
    *memo = (struct queue_memo){handle, queue && queue->is_timed ? queue : NULL, additions};
    pthread_mutex_unlock(&queue_lock);
    return memo->queue;
}
