/* The files that belong to this command, found from where it is, so that the tree can be moved. */
#pragma once

#include "base/problem.h"

#define ICD_FILE_NAME "cltap.icd"

/* The path of libcltap.so, to be freed; or NULL. */
char *installation_library(struct problem *problem);

/* What an .icd file names, to be freed; or NULL if it cannot be read. */
char *icd_file_read(const char *path);

/* Replaces the file in one step, so that no starting program reads half of it. */
bool icd_file_write(const char *path, const char *library, struct problem *problem);

/* Changes this process's environment so that OpenCL programs that start from it are traced. */
bool installation_activate(struct problem *problem);
