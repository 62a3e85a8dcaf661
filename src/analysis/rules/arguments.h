/* The arguments of kernels: which thread set them, and what a launch does with them. */
#pragma once

#include "analysis/rules/state.h"

struct tracked;

struct kernel_arguments {
    const char *name;             /* interned; or NULL */
    struct kernel_source *source; /* or NULL */
    struct argument *all;
    size_t count;
    uint64_t launch_count;
};

void arguments_finish(struct kernel_arguments *kernel);

/* For a kernel that the call at hand has made. */
void arguments_describe(struct rules *rules, struct tracked *made);

/* These are for the call at hand. The first needs it to have succeeded; the second then adds to rules->uses. */
void arguments_set(struct rules *rules);
void arguments_launch(struct rules *rules);

/* The kernel may run at any time from now on, with the arguments that it has. */
void arguments_fill(const struct kernel_arguments *kernel);
