/* What buffers, images and pipes share. */
#pragma once

#include "base/blob.h"
#include "mock/command.h"

enum {
    MEM_ACCESS_FLAGS = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY,
    MEM_POINTER_FLAGS = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR,
    MEM_HOST_FLAGS = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS,
};

/* Images of every type are three-dimensional here: the layers of a 1D array are its rows. */
struct image_shape {
    cl_image_format format;
    size_t pixel_bytes;
    size_t extent[3];
    size_t pitch[2];      /* of a row and of a slice */
    size_t told_pitch[2]; /* as queries give them: the program's, even where its pixels were copied */
};

struct mem {
    struct object object;
    cl_mem_object_type type;
    cl_mem_flags flags;
    bool has_properties; /* an empty list, as the mock has no keys */
    uint8_t *bytes;
    size_t size;
    struct mem *parent; /* held; whose bytes these are */
    size_t offset;      /* of a sub-buffer */
    struct device *payer;
    uint8_t *shadow; /* in the arena, for kernels to work on, if the bytes are not */
    size_t map_count;
    void *maps;              /* see map.c */
    void *claims;            /* see claim.c */
    struct pattern *pattern; /* see pattern.c */
    struct store *store;     /* see recorded/store.h */
    struct image_shape image;
    cl_uint packet_bytes, most_packets;
};

/* Checks the flags of a new object, and its host pointer against them. */
cl_int mem_check_flags(const struct context *context, cl_mem_flags flags, const void *host_ptr);

/* For an object that is part of another: checks the flags against the parent's, and adds those that it inherits. */
cl_int mem_inherit_flags(const struct mem *parent, cl_mem_flags *flags);

cl_int mem_check_properties(const cl_mem_properties *properties);
cl_int mem_check_range(const struct mem *buffer, size_t offset, size_t size);
cl_int mem_check_size(const struct context *context, size_t size, cl_int status);

/* With CL_MEM_USE_HOST_PTR the bytes are the host's; else they are zeros, or --strict's pattern. */
cl_int mem_new(struct context *context, cl_mem_object_type type, cl_mem_flags flags, size_t size, void *host_ptr,
               struct mem **mem);
cl_int mem_new_part(struct mem *parent, cl_mem_object_type type, cl_mem_flags flags, size_t offset, size_t size,
                    struct mem **mem);

/* A buffer of the mock's own, for which no device pays. */
cl_int mem_new_hidden(struct context *context, size_t size, struct mem **mem);

static inline struct mem *mem_root(struct mem *mem)
{
    while (mem->parent)
        mem = mem->parent;
    return mem;
}

/* That the queue's context has it, and its device can use it. */
cl_int mem_check_use(const struct queue *queue, const struct mem *mem);

/* `flags` are those of a map. */
cl_int mem_check_host_access(const struct mem *mem, cl_map_flags flags);
cl_int mem_check_map_flags(const struct queue *queue, cl_map_flags flags);

cl_int mem_check_migration(cl_mem_migration_flags flags);
