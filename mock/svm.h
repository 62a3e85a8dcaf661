/* Shared virtual memory. */
#pragma once

#include "mock/context.h"

/* From the address to the end of the context's allocation that it lies in; 0 if it lies in none. */
size_t svm_bytes_from(const struct context *context, const void *address);

/* That the device has SVM, and that a kernel can be given the address. Rejects with `status` if it cannot. */
cl_int svm_check_pointer(const struct context *context, const void *address, cl_int status);

/* The same at a launch, on one of the context's devices. */
cl_int svm_check_argument(const struct context *context, const struct device *device, const void *address);

void svm_free_all(struct context *context);
