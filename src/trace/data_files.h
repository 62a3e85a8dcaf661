/* The files of a trace that is to serve as recorded results. */
#pragma once

#include "base/blob.h"
#include "trace/folder.h"

/* The absolute path of what --kernels names, to be freed; or NULL. */
char *data_files_resolve(const char *path, struct problem *problem);

/* Lists a folder's files, or takes the one file, and refuses those without data. Adds what tells their content from
 * any other's to `identity`. Call trace_folder_finish() whatever this returns. */
bool data_files_list(struct trace_folder *files, const char *path, struct blob *identity, struct problem *problem);
