/* The folder that `extract` writes. Files are made in a draft folder within it, and take their places only when all are
 * there. A hidden list tells them from the user's own. */
#pragma once

#include "base/problem.h"

#include <glib.h>

struct output_folder {
    const char *name;   /* as the user gave it */
    char *path, *draft; /* absolute */
    int lock;
    bool is_new;       /* we made it */
    bool is_published; /* by this process, so what is listed stays */
};

/* Call output_folder_finish() either way. */
bool output_folder_init(struct output_folder *folder, const char *name, bool may_replace, struct problem *problem);
/* Drops what has not been published. */
void output_folder_finish(struct output_folder *folder);

/* These take a path within the folder. The first gives a new file of the draft, or -1. */
int output_folder_create(const struct output_folder *folder, const char *name, struct problem *problem);
bool output_folder_write(const struct output_folder *folder, const char *name, const void *bytes, size_t size,
                         struct problem *problem);
/* Copies the tree or the link of that name from the working directory. */
bool output_folder_copy(const struct output_folder *folder, const char *name, struct problem *problem);

/* Says that the file could not be written, as errno describes. Returns false. */
bool output_folder_failed(const struct output_folder *folder, const char *name, struct problem *problem);

/* Moves the draft's files into place. The first time, they replace all that an earlier run wrote. */
bool output_folder_publish(struct output_folder *folder, struct problem *problem);
