/* All that the result of a launch depends on. */
#pragma once

#include "mock/recorded/store.h"

/* How the launch uses one of its inputs. */
struct view {
    struct store *store; /* NULL unless it is memory */
    struct span span;
    unsigned use;
    bool may_hold_pointers;
};

struct inputs {
    uint64_t serial;    /* of the launch; never 0, and never the same */
    struct blob record; /* a struct launch_record */
    struct blob views;  /* one for each of the record's inputs */
    struct blob parts;  /* for the description of one input */
    bool is_tangled;    /* memory that it writes can be reached in two ways */
    bool follows_pointers;
    bool has_lost;           /* some of its memory is */
    struct digest footprint; /* of all that decides where it stores */
};

static inline struct launch_record *inputs_record(const struct inputs *inputs)
{
    return (struct launch_record *)inputs->record.bytes;
}

static inline struct view *inputs_view(const struct inputs *inputs, size_t index)
{
    return (struct view *)inputs->views.bytes + index;
}

static inline bool view_is_output(const struct view *view)
{
    return view->store && (view->use & (PARAM_READS | PARAM_WRITES)) == PARAM_WRITES;
}

/* Keeps the memory of the launch before. */
void inputs_begin(struct inputs *inputs, const struct launch_record *head);

/* The arguments come first, in their order. */
void inputs_add_other(struct inputs *inputs, struct input input, unsigned use);
void inputs_add_memory(struct inputs *inputs, struct view view, uint64_t shape);

/* These two may add the allocations that pointers lead to, so they come after the arguments. */
void inputs_describe_value(struct inputs *inputs, size_t index, const uint8_t *bytes);
void inputs_reach(struct inputs *inputs, struct store *store);

/* Describes the memory, and sets the key. Returns false if out of memory. */
bool inputs_finish(struct inputs *inputs);

/* What the content of an input would be if the host had written it. The mock must have its bytes. */
struct digest inputs_describe_as_known(struct inputs *inputs, size_t index);

/* Takes on the key and the contents of a recorded launch whose inputs are equal. */
void inputs_adopt(struct inputs *inputs, const struct launch_record *record);

/* Names what the launch has left in its memory: as the results of that row of the index, or as lost. */
void inputs_leave(struct inputs *inputs, enum piece_kind kind, size_t row);
