/* The files that belong to this command, found from where it is, so that the tree can be moved. */
#pragma once

#include "base/problem.h"

/* One of our two libraries that loaders open. */
struct icd {
    const char *library, *file; /* their names */
    const char *folder;         /* under vendors/, with nothing but that file */
};

extern const struct icd tracer_icd, mock_icd;

/* The library's path, to be freed; or NULL. */
char *installation_library(const struct icd *icd, struct problem *problem);

/* What an .icd file names, to be freed; or NULL if it cannot be read. */
char *icd_file_read(const char *path);

/* Replaces the file in one step, so that no starting program reads half of it. */
bool icd_file_write(const char *path, const char *library, struct problem *problem);

/* These change this process's environment, so that OpenCL programs that start from it are traced, or have the mock
 * for their one driver. For both, the mock comes first. */
bool installation_activate_tracer(struct problem *problem);
bool installation_activate_mock(struct problem *problem);
