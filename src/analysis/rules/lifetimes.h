/* What the engine keeps of each object, and the rules on how long objects live. */
#pragma once

#include "analysis/rules/arguments.h"
#include "analysis/rules/device_memory.h"
#include "analysis/rules/order.h"

enum tracked_kind { TRACKED_OTHER, TRACKED_QUEUE, TRACKED_SIGNAL, TRACKED_MEMORY, TRACKED_KERNEL, TRACKED_PROGRAM };

struct tracked {
    size_t references;
    struct rules *rules;
    struct object *object; /* NULL once the reader has forgotten it */
    struct label label;
    struct site made, released; /* the first has no function if the object is not to be judged as a leak */
    bool is_released;
    bool is_lent;        /* since its release, a query has given the program its handle again */
    bool is_called_back; /* a callback was given it, and may use it whoever has released it */
    GList link;
    enum tracked_kind kind;
    union {
        struct queue_order queue;
        struct task *signal; /* of an event or a semaphore; or NULL */
        struct device_memory memory;
        struct kernel_arguments kernel;
        struct kernel_source *source;
        struct tracked *recorded_queue; /* of a command buffer, whose kind is TRACKED_OTHER */
    };
};

struct tracked *lifetimes_ref(struct tracked *tracked);
void lifetimes_unref(void *data);

/* Starts to keep an object, if need be. NULL for NULL. */
struct tracked *lifetimes_track(struct rules *rules, struct object *object);

/* The same for a handle, or a field of the call at hand; NULL unless it is of that kind. */
struct tracked *lifetimes_find(struct rules *rules, enum api_type_id type, uint64_t handle, enum tracked_kind kind);
struct tracked *lifetimes_at(struct rules *rules, int field, enum tracked_kind kind);

/* Judges the handles that the call at hand is given. */
void lifetimes_begin(struct rules *rules);

/* Follows its retains, releases and frees, and what its answer hands out. */
void lifetimes_end(struct rules *rules);

/* Reports that the call at hand uses the object, if that has been released. */
void lifetimes_judge_use(struct rules *rules, const struct tracked *tracked);

void lifetimes_finish(struct rules *rules);
