/* The file that a command writes. It takes its name only once it is whole, and never that of a trace. */
#pragma once

#include "base/problem.h"

struct output_file {
    int fd;
    char *path;  /* where links lead; NULL for a device or a pipe, which is written directly */
    char *draft; /* its name until then; NULL while it has none */
};

/* `path` may be "-" for stdout. Call output_file_finish() whatever this returns. */
bool output_file_init(struct output_file *file, const char *path, struct problem *problem);

/* Sets errno on failure. */
bool output_file_commit(struct output_file *file);

/* Drops what was not committed. */
void output_file_finish(struct output_file *file);
