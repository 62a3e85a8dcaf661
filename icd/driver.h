/* A vendor's library, opened as a loader would open it. It is never closed. */
#pragma once

#include "api/api.h"
#include "icd/loader.h"

#include <stdbool.h>

/* Every copy of libcltap.so exports this, and no other library does. */
#define DRIVER_MARKER "cltap_is_in_charge"

typedef void *(*driver_look_up)(const char *name);

struct platform {
    cl_platform_id id;
    cl_int (*get_info)(cl_platform_id, cl_platform_info, size_t, void *, size_t *);
    driver_look_up look_up;
    /* Those of cl_khr_icd 2.0, or NULL. */
    void *(*get_function)(cl_platform_id, const char *name);
    cl_int (*set_dispatch_data)(cl_platform_id, void *data);
};

struct driver {
    char *origin;  /* the .icd file or the variable that names it */
    char *library; /* as named there */

    void *handle;
    bool is_cltap;
    char *failure; /* why it has no platform, or NULL */
    struct platform *platforms;
    size_t platform_count;
};

/* It gets no platform that the loader would have left out. */
void driver_open(struct driver *driver, const struct loader *loader);
void driver_finish(struct driver *driver);

static inline union api_dispatch *platform_table(cl_platform_id platform)
{
    return *(union api_dispatch **)platform;
}

/* A function of the dispatch table, found as a loader would find it. The platform's version must have it. */
void *platform_function(const struct platform *platform, enum api_function_id id);

/* Those of that version; the other slots stay as they are. */
void platform_fill_table(const struct platform *platform, cl_version version, union api_dispatch *table);

/* Whether it follows cl_khr_icd 2.0, under which loaders that know it do not use the platform's table. */
bool platform_is_icd2(cl_platform_id platform);

bool platform_is_mock(const struct platform *platform);

/* Empty if the driver does not tell. */
const char *platform_text(const struct platform *platform, cl_platform_info name, char *to, size_t capacity);
