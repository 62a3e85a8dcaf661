#pragma once

#include "mock/program.h"

/* A kernel does not hold the objects that are its arguments, so it keeps their handles. */
struct argument {
    bool is_set, is_svm;
    size_t size;         /* of local memory */
    const void *pointer; /* a handle or an SVM address */
    uint8_t *value;
};

struct kernel {
    struct object object;
    struct program *program; /* held */
    const struct signature *signature;
    const struct stub *stub; /* see stubs.c */
    uint64_t stub_generation;
    const struct binary *identified; /* for recorded results: the one that `code` is of */
    struct code code;
    struct blob svm_pointers; /* of clSetKernelExecInfo */
    size_t value_bytes;       /* of all the values, which follow the arguments */
    struct argument arguments[];
};

/* The kernel on a device, whose profile may have made the preprocessor give it other attributes; NULL if the program
 * has no executable there. */
const struct signature *kernel_on_device(const struct kernel *kernel, const struct device *device,
                                         const struct binary **binary);

size_t kernel_sub_group_size(const struct signature *signature, const struct device *device);

/* Its own variables and its arguments together. After bytes that the driver reserves, arguments are aligned. */
size_t kernel_local_bytes(const struct kernel *kernel, const struct signature *signature, size_t reserved_bytes);

cl_int kernel_check_index(const struct kernel *kernel, cl_uint index);

/* API_GET_PARAM_INFO. It takes the lock. */
cl_int kernel_get_param_info(cl_kernel handle, cl_uint index, cl_kernel_arg_info name, size_t capacity, void *value,
                             size_t *size_ret);
