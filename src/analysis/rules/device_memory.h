/* Buffers, images and allocations, and the rules on races, mappings and content. Objects that share storage have one
 * root, which keeps the state of all of them. */
#pragma once

#include "analysis/rules/uses.h"

struct device_memory {
    bool is_described;    /* else its shape is unknown, and no rule applies */
    struct tracked *root; /* NULL if it is one */
    struct span layout;   /* within the root */
    struct image_kind image;
    cl_mem_flags flags;

    /* Of a root. */
    bool is_filled;           /* all of it counts as written */
    bool is_fine_grained;     /* so mapping it means nothing */
    struct intervals *filled; /* else these parts, none touching another */
    struct intervals *mappings, *mapped_pointers;
    struct interval *lent;     /* the host memory that it uses, or NULL */
    struct intervals *uploads; /* advice.c */
    struct accesses accesses;
};

/* As for an object whose creation was not seen. */
struct device_memory *device_memory_new(const struct object *object);
void device_memory_free(struct rules *rules, struct device_memory *memory);

/* For the object that the call at hand has made. */
void device_memory_describe(struct rules *rules, struct tracked *made);

/* From now on all of its root counts as written. It may be NULL. */
void device_memory_fill(struct tracked *tracked);
void device_memory_note_filled(const struct use *use);

/* Against other commands and against mappings; and against what has been written. */
void device_memory_judge(struct rules *rules, const struct task *task, const struct use *use);
void device_memory_judge_content(struct rules *rules, const struct task *task, const struct use *use);

/* The call at hand frees an allocation without waiting. */
void device_memory_judge_free(struct rules *rules, struct tracked *tracked);
