/* The source that a program, and so its binary, was built from. */
#pragma once

#include "replay/script/build_files.h"

struct origin {
    GBytes *source;
    bool is_replaced;          /* by the user's file */
    bool stands_in;            /* for a binary, so it is built as that was */
    bool is_built;             /* by clBuildProgram, with these: */
    char *options;             /* or NULL */
    struct build_files *files; /* or NULL */
};

/* Counted. Takes references of its own to what `origin` points to. */
struct origin *origin_new(struct origin origin);
void origin_unref(void *origin); /* accepts NULL */
