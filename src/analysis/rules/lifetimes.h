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
        struct device_memory *memory;
        struct kernel_arguments kernel;
        struct kernel_source *source;
        struct tracked *recorded_queue; /* of a command buffer, whose kind is TRACKED_OTHER */
    };
};

static inline struct tracked *lifetimes_ref(struct tracked *tracked)
{
    if (tracked)
        tracked->references++;
    return tracked;
}

void lifetimes_unref(void *data);

static inline struct device_memory *device_memory_root(const struct tracked *tracked)
{
    return (tracked->memory->root ? tracked->memory->root : tracked)->memory;
}

struct tracked *lifetimes_attach(struct rules *rules, struct object *object);

/* Starts to keep an object, if need be. NULL for NULL. */
static inline struct tracked *lifetimes_track(struct rules *rules, struct object *object)
{
    return !object ? NULL : object->attached ? object->attached : lifetimes_attach(rules, object);
}

static inline struct tracked *lifetimes_if(struct tracked *tracked, enum tracked_kind kind)
{
    return tracked && tracked->kind == kind ? tracked : NULL;
}

/* The same for a handle, or a field of the call at hand; NULL unless it is of that kind. */
static inline struct tracked *lifetimes_find(struct rules *rules, enum api_type_id type, uint64_t handle,
                                             enum tracked_kind kind)
{
    struct objects *objects = &rules->call->process->objects;
    return handle ? lifetimes_if(lifetimes_track(rules, objects_find(objects, &api_types[type], handle, false)), kind)
                  : NULL;
}

ALWAYS_INLINE struct tracked *lifetimes_at(struct rules *rules, int field, enum tracked_kind kind)
{
    return rules_number(rules, field)
               ? lifetimes_if(lifetimes_track(rules, trace_call_object(rules->call, field)), kind)
               : NULL;
}

/* Judges the handles that the call at hand is given. */
void lifetimes_judge_handles(struct rules *rules);

/* The same, with a short cut for handles that are plainly live. */
static inline void lifetimes_begin(struct rules *rules)
{
    const struct trace_call *call = rules->call;
    /* By now a retain has brought its object back to life. */
    bool is_plain = !call->function->is_callback && !call->function->retains;
    for (uint32_t rest = rules->plan->inputs; rest && is_plain; rest &= rest - 1) {
        struct trace_value value = call->values[__builtin_ctz(rest)];
        is_plain = !value.word || (!value.bytes && objects_known_live(&call->process->objects, value.word));
    }
    if (!is_plain)
        lifetimes_judge_handles(rules);
}

/* Follows its retains, releases and frees, and what its answer hands out. */
void lifetimes_end(struct rules *rules);

/* All that is needed of that for a retain or a release that has succeeded. */
void lifetimes_recount(struct rules *rules);

/* Reports that the call at hand uses the object, if that has been released. */
void lifetimes_judge_use(struct rules *rules, const struct tracked *tracked);

void lifetimes_finish(struct rules *rules);
