/* A platform that a replay may run on. We call its driver directly, with no loader between. */
#pragma once

#include "icd/driver.h"

#include <glib.h>

struct stage {
    struct platform platform;
    cl_version version;
    union api_dispatch table; /* NULL where the platform has no such function */
    GPtrArray *devices;
    bool is_literal;  /* no older function stands in for one that the platform lacks */
    bool flush_waits; /* Oclgrind's clFlush is a clFinish */

    /* For each function of a step: the revision that the driver has, and its address; or NULL. */
    struct {
        bool is_known;
        const struct api_function *function;
        void *address;
    } entries[API_FUNCTION_COUNT];
};

struct stage *stage_new(const struct platform *platform);
void stage_free(void *stage);

void stage_look_up(struct stage *stage, const struct api_function *function);

/* Returns the address, or NULL; and replaces *function with the revision that it has. */
static inline void *stage_find(struct stage *stage, const struct api_function **function)
{
    enum api_function_id id = (*function)->id;
    if (!stage->entries[id].is_known)
        stage_look_up(stage, *function);
    if (stage->entries[id].address)
        *function = stage->entries[id].function;
    return stage->entries[id].address;
}

/* To be freed. Followed by a NUL; empty if the driver does not tell. */
void *stage_ask(const struct stage *stage, cl_device_id device, cl_device_info name, size_t *size);

/* 0 if the driver does not tell. */
uint64_t stage_number(const struct stage *stage, cl_device_id device, cl_device_info name);
