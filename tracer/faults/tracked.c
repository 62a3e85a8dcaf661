#include "tracer/faults/tracked.h"

#include <search.h>
#include <stdlib.h>

static void *root;
static _Atomic size_t counts[TRACKED_KIND_COUNT];

static int compare_handles(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint64_t));
}

static struct tracked *find(uint64_t handle)
{
    struct tracked **node = tfind(&handle, &root, compare_handles);
    return node ? *node : NULL;
}

static void free_tracked(void *data)
{
    struct tracked *tracked = data;
    counts[tracked->kind]--;
    blob_free(&tracked->arguments);
    free(tracked);
}

bool tracked_any(enum tracked_kind kind)
{
    return counts[kind] > 0;
}

struct tracked *tracked_find(enum tracked_kind kind, uint64_t handle)
{
    struct tracked *tracked = find(handle);
    return tracked && tracked->kind == kind ? tracked : NULL;
}

struct tracked *tracked_add(struct tracked tracked)
{
    tracked_remove(tracked.handle);
    struct tracked *kept = malloc(sizeof *kept);
    if (kept)
        *kept = tracked;
    if (kept && tsearch(kept, &root, compare_handles)) {
        counts[tracked.kind]++;
        return kept;
    }
    free(kept);
    return NULL;
}

void tracked_remove(uint64_t handle)
{
    struct tracked *tracked = find(handle);
    if (!tracked)
        return;
    tdelete(tracked, &root, compare_handles);
    free_tracked(tracked);
}

void tracked_clear(void)
{
    tdestroy(root, free_tracked);
    root = NULL;
}

struct tracked tracked_copy(enum tracked_kind kind, uint64_t handle)
{
    if (!tracked_any(kind))
        return (struct tracked){0};
    faults_lock();
    const struct tracked *tracked = tracked_find(kind, handle);
    struct tracked copy = tracked ? *tracked : (struct tracked){0};
    faults_unlock();
    return copy;
}
