#pragma once

#include "mock/compile/binary.h"
#include "mock/context.h"

/* A program on one device. */
struct build {
    struct device *device; /* the context holds it */
    cl_build_status status;
    char *options;
    struct blob log;
    struct binary *binary; /* or NULL */
};

struct program {
    struct object object;
    enum { FROM_SOURCE, FROM_IL, FROM_BINARY, FROM_LINKING } origin;
    struct blob source;  /* with a NUL that `size` does not count */
    struct blob il;      /* as it was given */
    struct blob module;  /* the same, with the values of its specialization constants */
    size_t kernel_count; /* that have been made and not released */
    struct digest state; /* of its variables, under recorded results */
    size_t build_count;
    struct build builds[];
};

/* With a build for each device that is given. NULL if out of memory. */
struct program *program_new(struct context *context, struct device *const *devices, size_t count);

/* NULL if the program is not for the device. */
struct build *program_find_build(struct program *program, const struct device *device);

/* The same, but a sub-device that the program has not been built for uses its parent's. */
struct build *program_build_for(struct program *program, const struct device *device);

/* NULL unless it has been built into one. */
const struct binary *build_executable(const struct build *build);
const struct binary *program_executable(const struct program *program);

/* Takes a list of devices from the program; all of `all` if there is none. */
cl_int program_take_devices(cl_uint count, const cl_device_id *list, struct device *const *all, size_t all_count,
                            struct device **devices, size_t *device_count);
