/* The tracer's own questions to the driver. They are not recorded, and the program does not hear of them. */
#pragma once

#include "tracer/call.h"

struct question {
    enum api_function_id function; /* one of the clGet...Info of the dispatch table */
    uint64_t handle;
    uint64_t detail; /* the device or the index, for a function that takes one */
    cl_uint key;
};

/* Replaces the contents of `answer`; leaves it empty if the driver does not tell. */
bool probe_ask(const struct call *call, struct question question, struct blob *answer);

/* 0 if the driver does not tell. */
uint64_t probe_number(const struct call *call, struct question question);

/* The same; `device` may be 0. */
cl_version probe_device_version(const struct call *call, uint64_t device);

/* Adds the answer to the call's facts. Returns false if there is none. */
bool probe_add_fact(struct call *call, struct question question);

/* Its execution status, or the error that the question met. */
cl_int probe_event_status(const cl_icd_dispatch *next, cl_event event);
