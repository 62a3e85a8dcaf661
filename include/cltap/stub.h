/* Stubs: C functions that the mock calls in place of kernels.
 *
 *     CLTAP_STUB(scale)        // kernel void scale(global float *data, float factor)
 *     {
 *         float *data = CLTAP_MEMORY(launch, 0, float);
 *         for (size_t i = 0; i < launch->global[0]; i++)
 *             data[i] *= CLTAP_VALUE(launch, 1, float);
 *         return 0;
 *     }
 *
 * This header needs neither OpenCL's headers nor a library. Its structures keep their layout. */
#ifndef CLTAP_STUB_H
#define CLTAP_STUB_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define CLTAP_STUB_LINKAGE extern "C"
#define CLTAP_POINTER_CAST(type, pointer) static_cast<type>(pointer)
extern "C" {
#else
#define CLTAP_STUB_LINKAGE
#define CLTAP_POINTER_CAST(type, pointer) ((type)(pointer))
#endif

enum cltap_argument_kind {
    CLTAP_ARGUMENT_VALUE,
    CLTAP_ARGUMENT_BUFFER,
    CLTAP_ARGUMENT_SVM,
    CLTAP_ARGUMENT_LOCAL,
    CLTAP_ARGUMENT_IMAGE,
    CLTAP_ARGUMENT_SAMPLER,
    CLTAP_ARGUMENT_PIPE,
};

/* As clGetImageInfo answers, except that a size that the image's type does not have is 1. */
struct cltap_image {
    uint32_t type;                        /* cl_mem_object_type */
    uint32_t channel_order, channel_type; /* cl_image_format */
    size_t pixel_bytes;
    size_t width, height, depth, array_size;
    size_t row_pitch, slice_pitch;
};

struct cltap_sampler {
    uint32_t is_normalized, addressing_mode, filter_mode;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is for the reader */
struct cltap_argument {
    enum cltap_argument_kind kind;
    const char *name, *type_name; /* such as "data" and "float*" */
    /* A value as it was at the enqueue, or the memory of a buffer, SVM or an image. NULL for the other kinds, and for
     * a NULL pointer. */
    void *data;
    size_t size;  /* bytes at `data`, or of local memory. For SVM, to the allocation's end; 0 for system SVM */
    void *handle; /* the cl_mem or cl_sampler; else NULL */
    struct cltap_image image;
    struct cltap_sampler sampler;
};

/* Valid until the stub returns. */
struct cltap_launch {
    const char *kernel;
    uint32_t dimensions;
    /* Past `dimensions`, an offset is 0 and a size is 1. If the program gave no local size, this is the mock's. */
    size_t offset[3], global[3], local[3];
    size_t argument_count;
    const struct cltap_argument *arguments;
};

/* Called once for each launch, when the command runs. Returns 0, or a negative OpenCL status, with which the launch
 * fails. */
typedef int cltap_stub(const struct cltap_launch *launch, void *user_data);

#ifdef __cplusplus
}
#endif

/* Starts the definition of cltap_stub_KERNEL, the name by which `cltap mock --stubs` finds a stub in a library. */
#define CLTAP_STUB(kernel)                                                                                             \
    CLTAP_STUB_LINKAGE __attribute__((visibility("default"))) cltap_stub cltap_stub_##kernel;                          \
    int cltap_stub_##kernel(const struct cltap_launch *launch __attribute__((unused)),                                 \
                            void *user_data __attribute__((unused)))

/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot have them */
#define CLTAP_MEMORY(launch, index, type) CLTAP_POINTER_CAST(type *, (launch)->arguments[index].data)
#define CLTAP_VALUE(launch, index, type) (*CLTAP_POINTER_CAST(const type *, (launch)->arguments[index].data))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
