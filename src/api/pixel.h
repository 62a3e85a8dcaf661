/* Image formats. */
#pragma once

#include "api/opencl.h"
#include "api/scalar.h"

#include <stdbool.h>
#include <stdint.h>

enum { PIXEL_MOST_BYTES = 16 };

/* Whether the specification lets the order and the type go together. NVIDIA's driver has further pairs. */
bool pixel_is_standard(cl_image_format format);

/* 0 if the order or the type is unknown. */
size_t pixel_bytes(cl_image_format format);

/* Converts a colour of clEnqueueFillImage as write_image() would. The format must be known. */
void pixel_pack(cl_image_format format, const void *color, uint8_t *pixel);

/* What a channel is stored as; NULL if the channels are packed or the format is unknown. */
const struct scalar *pixel_scalar(cl_image_format format, bool *is_normalized);
