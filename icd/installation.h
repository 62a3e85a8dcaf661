/* The files of this installation, found from where the command or the test kit is, so that the tree can be moved. */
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

/* The programs and libraries, by their paths from the tree's top. Ends with NULL. */
extern const char *const installation_parts[];

/* From such a path to a whole one, to be freed. */
char *installation_path(const char *part);

/* The tree's folder of that .icd file, to be freed, if the tree has been moved and the file names the old place. Else
 * NULL. */
char *installation_stale_folder(const struct icd *icd);

/* What an .icd file names, to be freed; or NULL if it cannot be read. */
char *icd_file_read(const char *path);

/* Replaces the file in one step, so that no starting program reads half of it. */
bool icd_file_write(const char *path, const char *library, struct problem *problem);

/* These change this process's environment, so that OpenCL programs that start from it are traced, or have the mock
 * for their one driver. For both, the mock comes first. */
bool installation_activate_tracer(struct problem *problem);
bool installation_activate_mock(struct problem *problem);
