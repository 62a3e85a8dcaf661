/* What the test programs share. Each is run as PROGRAM SCENARIO, and exits with 1 if a check fails.
 * PROGRAM list prints the scenarios. */
#pragma once

#include "api/opencl.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) rig_check(condition, #condition, __FILE__, __LINE__)
#define OK(status) rig_check((status) == CL_SUCCESS, #status, __FILE__, __LINE__)
/* Prints what a call gives, for a test that compares a traced run with an untraced one. */
#define SHOW(expression) printf("%s = %ld\n", #expression, (long)(expression))

enum { RIG_COUNT = 64, RIG_BYTES = RIG_COUNT * sizeof(cl_int) };

struct rig {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_kernel add; /* add(global int *data, int amount), with data set to `buffer` and amount to 1 */
    cl_mem buffer;
};

extern struct rig rig;

struct scenario {
    const char *name;
    void (*run)(void);
};

/* Each program defines this, ending in a row of zeros. */
extern const struct scenario scenarios[];

static inline void rig_check(bool ok, const char *text, const char *file, int line)
{
    if (!ok) {
        fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
        exit(1);
    }
}

cl_program rig_build(const char *source, const char *options);
cl_int rig_launch(cl_command_queue queue, const cl_event *after, cl_event *event);

/* Sets the values to first, first + 1 and so on; tells whether they are that. */
void rig_fill(cl_int *to, size_t count, cl_int first);
bool rig_holds(const cl_int *values, size_t count, cl_int first);

/* Memory whose last byte is followed by a page that cannot be read. */
void *rig_before_hole(const void *content, size_t bytes);
