#pragma once

#include "mock/mem.h"

/* That the device has images of this size and format. */
cl_int image_check_device(const struct device *device, const struct mem *image);

/* The image as the API describes it, where sizes and pitches that its type does not have are 0. */
cl_image_desc image_describe(const struct mem *image);

/* A 1D array's layers are rows to us, and slices to the API. Turns our pitches into the API's. */
void image_show_pitches(const struct mem *image, size_t *row_pitch, size_t *slice_pitch);

static inline bool image_has_slices(cl_mem_object_type type)
{
    return type == CL_MEM_OBJECT_IMAGE3D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY || type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
}

/* Turns the pitches that the program gave for a region of an image into ours. `region` is in bytes. */
cl_int image_take_pitches(cl_mem_object_type type, size_t pitch[2], size_t row_pitch, size_t slice_pitch,
                          const size_t region[3], cl_int status);
