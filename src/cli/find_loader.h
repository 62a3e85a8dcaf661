/* Which ICD loader a program will use. */
#pragma once

#include "base/problem.h"
#include "icd/loader.h"

#define LOADER_SONAME "libOpenCL.so.1"

/* The libOpenCL that the program is linked to, to be freed; NULL if it is linked to none, and "" if the one
 * that it needs is missing. Runs none of the program's code. */
char *find_linked_loader(const char *program_path);

/* Opens that loader, or for NULL the one that a dlopen() would find, without starting it up. */
void *find_loader_open(const char *linked_loader, struct loader *loader, struct problem *problem);
