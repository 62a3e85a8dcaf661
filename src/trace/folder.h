/* A trace's folder, which holds one file for each process. */
#pragma once

#include "base/problem.h"

#include <stddef.h>
#include <stdint.h>

struct trace_folder {
    char **paths; /* sorted */
    size_t count;
};

/* Sets errno on failure. */
bool trace_folder_init(struct trace_folder *folder, const char *path);
void trace_folder_finish(struct trace_folder *folder);

/* Whether a process may still write to the file. */
bool trace_file_is_live(const char *path);

/* Makes the folder if need be, and applies --append and --force to the files of other runs in it. */
bool trace_folder_claim(const char *path, uint64_t run, bool append, bool force, struct problem *problem);

/* A receipt tells `record --append` whether its own program recorded, without a look at the files of thousands of other
 * ranks. It is an empty file in the folder, which the first process that records takes away. */
bool trace_folder_leave_receipt(const char *path, uint64_t receipt);

/* Returns whether it was still there. */
bool trace_folder_take_receipt(const char *path, uint64_t receipt);
