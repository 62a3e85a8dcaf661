#pragma once

#include "mock/platform.h"
#include "mock/properties.h"

struct context {
    struct object object;
    struct properties properties;
    context_callback_fn notify;
    void *user_data;
    void *svm_allocations; /* see svm.c */
    size_t device_count;
    struct device *devices[]; /* held */
};

/* The device's position in the context, or -1. */
int context_find_device(const struct context *context, const struct device *device);

/* The largest answer among its devices, and all of their bits together. */
uint64_t context_most(const struct context *context, cl_device_info key);
uint64_t context_any(const struct context *context, cl_device_info key);

/* Answers with the handles of the devices. */
cl_int devices_reply(struct info_query query, struct device *const *devices, size_t count);

/* Counts memory against the first device that has room, and sets *payer to it. May drop the lock. */
cl_int context_charge(const struct context *context, uint64_t bytes, struct device **payer);
