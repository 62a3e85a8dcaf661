/* A device profile: what one device and its platform answer. docs/profiles.md describes the files. */
#pragma once

#include "api/opencl.h"
#include "base/problem.h"

#include <stdint.h>

#define PROFILE_DEFAULT "generic-gpu"

/* The answer to one clGetPlatformInfo or clGetDeviceInfo query, as the driver would give it. */
struct profile_answer {
    cl_uint key;
    size_t size;
    void *bytes;
};

struct profile_format {
    cl_mem_object_type type;
    cl_mem_flags access; /* of CL_MEM_READ_ONLY, _WRITE_ONLY, _READ_WRITE and _KERNEL_READ_AND_WRITE */
    cl_image_format format;
};

struct profile {
    char *name, *description;
    bool is_captured;                     /* from a real device; else constructed */
    cl_version platform_version, version; /* the second is the device's */
    struct profile_answer *answers;       /* only those that these versions and extensions have */
    struct profile_format *formats;       /* each format once for each type */
    char **macros;                        /* NAME or NAME=VALUE, that the vendor's compiler defines */
    char *build_options;                  /* words that its compiler takes beyond the specification's; or NULL */
    char *refused_build_options;          /* and those of the specification's that it does not; or NULL */
    uint64_t reserved_local_bytes, reserved_constant_bytes; /* that the driver takes for itself */
    uint64_t kernel_group_size; /* that it tells of every kernel, though it launches larger groups; or 0 */
    bool needs_local_size;      /* at the launch of a kernel with reqd_work_group_size */
    size_t answer_count, format_count, macro_count;
};

enum { PROFILES_MOST = 256 };

struct profiles {
    struct profile *items;
    size_t count;
};

/* `list` has built-in names and files, separated by colons; NULL for the default. A file from clinfo may give
 * several profiles. Call profiles_finish() whatever this returns. */
bool profiles_load(struct profiles *profiles, const char *list, struct problem *problem);
void profiles_finish(struct profiles *profiles);

/* Adds one name or file, which may have a colon in it, to a list that is loaded or all zeros. */
bool profiles_add(struct profiles *profiles, const char *name, struct problem *problem);

/* The same for JSON that extends no file. */
bool profiles_add_text(struct profiles *profiles, const char *name, const char *json, size_t size,
                       struct problem *problem);

/* NULL if there is none. Answers that are handles or belong to a sub-device are never in a profile. */
const struct profile_answer *profile_find(const struct profile *profile, cl_uint key);

/* 0 or "" if there is none. */
uint64_t profile_number(const struct profile *profile, cl_uint key);
const char *profile_text(const struct profile *profile, cl_uint key);

/* Whether the device has an extension, or a feature such as __opencl_c_images. */
bool profile_has(const struct profile *profile, const char *name);
