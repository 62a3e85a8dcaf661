/* The arguments of kernels: which thread set them, and what a launch does with them. */
#pragma once

#include "analysis/rules/uses.h"

struct tracked;

struct setting_call {
    struct site site;
    uint64_t value; /* or its hash */
};

struct argument {
    struct setting_call set;
    uint64_t stack;         /* of that call */
    uint64_t launch_count;  /* the kernel's, when it was set */
    struct tracked *memory; /* or NULL */
    uint64_t offset;        /* of a pointer into it */
    /* Settings that another thread replaced before any launch had used them; one for a thread at most. A thread that
     * merely takes over from another, as in Go, leaves none. */
    GArray *lost;

    /* launches.c */
    bool is_studied;
    bool is_const;
    enum effect effect;
    enum need need;
    size_t element_bytes;
    const struct param_use *seen; /* or NULL */
};

struct kernel_arguments {
    const char *name;             /* interned; or NULL */
    struct kernel_source *source; /* or NULL */
    struct argument *all;
    size_t count;
    uint64_t launch_count;
};

void arguments_finish(struct kernel_arguments *kernel);

/* What the driver has told of a parameter; or NULL. */
const struct kernel_param *arguments_declared(const struct tracked *kernel, size_t index);

/* For a kernel that the call at hand has made. */
void arguments_describe(struct rules *rules, struct tracked *made);

/* These are for the call at hand. The first needs it to have succeeded; the second then adds to rules->uses. */
void arguments_set(struct rules *rules);
void arguments_launch(struct rules *rules);

/* All that a clSetKernelArg needs if it goes as the last one for that argument went, from the same place and thread,
 * with the same object or a small number. It need not be the call at hand. False if it is not of that kind. */
bool arguments_set_again(const struct trace_call *call);

/* The kernel may run at any time from now on, with the arguments that it has. */
void arguments_fill(const struct kernel_arguments *kernel);
