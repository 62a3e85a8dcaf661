/* The objects of one process, as of the call that was read last. Drivers reuse addresses, so a handle means
 * one object after another; each gets a number of its own within its type. */
#pragma once

#include "api/scalar.h"
#include "trace/value.h"

#include <glib.h>

enum { KERNEL_MOST_PARAMS = 1 << 14 };

struct kernel_param {
    char *name, *type_name; /* or NULL */
    bool is_number;         /* a scalar or a vector */
    bool is_local;
    bool is_read_only; /* known to be: const, constant or read_only */

    const struct scalar *pointee; /* if it points to scalars or vectors; else NULL */
    size_t lanes;                 /* of those */
};

/* Adds an answer of clGetKernelArgInfo to an array of those, which it makes if there is none. */
void kernel_params_learn(GArray **params, const struct trace_fact *fact);

/* NULL if no driver has told of that one. */
static inline const struct kernel_param *kernel_params_at(const GArray *params, uint64_t index)
{
    return params && index < params->len ? &g_array_index(params, struct kernel_param, index) : NULL;
}

struct object {
    uint64_t handle;
    const struct api_type *type;
    uint64_t number;
    uint64_t references; /* the program's; 0 once released */
    uint64_t refusals;   /* of releases, by an injected fault */
    bool is_implicit;    /* its creation is not in the trace */
    uint64_t bound_ns;   /* when its creation returned */

    char *name;            /* of a kernel or a device; plain, see layout_plain_name() */
    GArray *params;        /* of a kernel: struct kernel_param */
    uint64_t bytes;        /* of memory */
    struct object *parent; /* whose memory it is part of */
    uint64_t child_count;
    size_t holders;        /* its table, and the objects that have it as their parent */
    bool is_counted;       /* in memory_use */
    int16_t due_callbacks; /* while there are any, it is not forgotten */
    uint32_t element_bytes;
    cl_image_format format;
    GList released_link; /* its data is not NULL while it is in that queue */

    void *attached; /* by the reader's user, with the function that frees it */
    GDestroyNotify detach;
};

/* A release that was made to fail counts as done, though the program may also try it again. */
static inline bool object_is_excused(const struct object *object)
{
    return object->refusals > 0 && object->refusals >= object->references;
}

struct memory_use {
    uint64_t bytes, peak_bytes;
    uint64_t released_count; /* of the objects that all processes together keep after their release */
};

enum { OBJECTS_RECENT = 256 };

struct objects {
    GHashTable *by_handle;
    /* Those whose creation has begun and not returned. Until it does, another thread can still be using or
     * releasing an older object at the same address. */
    GHashTable *unborn;
    uint64_t first_birth_ns;
    GTree *allocations;                    /* SVM, by address */
    GQueue freed;                          /* allocations, kept until the call that freed them has been shown */
    GQueue released;                       /* the latest, kept to name what is used after its release */
    struct object *newest;                 /* borrowed; NULL unless the current call made it */
    struct object *recent[OBJECTS_RECENT]; /* a cache of by_handle */
    uint64_t *counts;                      /* for each type */
    struct memory_use *memory;
    uint64_t bytes; /* this process's part of that */
};

void objects_init(struct objects *objects, struct memory_use *memory);
void objects_finish(struct objects *objects);

static inline struct object **objects_recent(struct objects *objects, uint64_t handle)
{
    return &objects->recent[(handle * UINT64_C(0x9e3779b97f4a7c15) >> 32) % OBJECTS_RECENT];
}

/* A quick look, which may give NULL for an object that is live. */
static inline struct object *objects_known_live(struct objects *objects, uint64_t handle)
{
    struct object *object = *objects_recent(objects, handle);
    return object && object->handle == handle && object->references > 0 ? object : NULL;
}

struct object *objects_search(struct objects *objects, const struct api_type *type, uint64_t handle, bool is_new);

/* NULL if there is none. `is_new`: the handle is an output of the call that creates it. For the type svm,
 * finds the allocation that the address lies in. */
static inline struct object *objects_find(struct objects *objects, const struct api_type *type, uint64_t handle,
                                          bool is_new)
{
    if (is_new && objects->newest && objects->newest->handle == handle)
        return objects->newest;
    struct object *live = !is_new && type->kind != API_KIND_SVM ? objects_known_live(objects, handle) : NULL;
    return live ? live : objects_search(objects, type, handle, is_new);
}

void objects_settle(struct objects *objects, uint64_t now_ns);

static inline bool objects_is_unsettled(const struct objects *objects, uint64_t now_ns)
{
    return objects->freed.length > 0 || now_ns >= objects->first_birth_ns;
}

/* Moves on to a call that starts at that time. */
static inline void objects_advance(struct objects *objects, uint64_t now_ns)
{
    objects->newest = NULL;
    if (objects_is_unsettled(objects, now_ns))
        objects_settle(objects, now_ns);
}

/* The handle means the new object from `bound_ns` on; 0 for at once. */
struct object *objects_add(struct objects *objects, const struct api_type *type, uint64_t handle, uint64_t bytes,
                           uint64_t bound_ns);

void objects_retain(struct objects *objects, struct object *object);
void objects_release(struct objects *objects, struct object *object);
void objects_count_callback(struct objects *objects, struct object *object, int step);

/* Memory counts while the program holds it, or something that is part of it. Call this for a new object,
 * once its bytes and its parent are known. */
void objects_recount_memory(struct objects *objects, struct object *object);
