#include "api/pixel.h"

#include "base/words.h"

#include <CL/cl_half.h>
#include <math.h>
#include <stdbool.h>

struct order {
    cl_channel_order order;
    enum { ANY_TYPE, EIGHT_BITS, NOT_INTEGER, PACKED, SRGB, DEPTH } takes;
    const char *channels; /* in memory: indices into a colour; x for padding */
};

struct type {
    cl_channel_type type;
    uint8_t bytes;
    enum { SNORM, UNORM, SIGNED, UNSIGNED, REAL, BITS } kind;
    uint8_t bits[4]; /* of red, green, blue and alpha in a packed type, from the top down */
};

static const struct order orders[] = {
    {CL_R, ANY_TYPE, "0"},
    {CL_A, ANY_TYPE, "3"},
    {CL_RG, ANY_TYPE, "01"},
    {CL_RA, ANY_TYPE, "03"},
    {CL_RGBA, ANY_TYPE, "0123"},
    {CL_Rx, ANY_TYPE, "0x"},
    {CL_RGx, ANY_TYPE, "01x"},
    {CL_BGRA, EIGHT_BITS, "2103"},
    {CL_ARGB, EIGHT_BITS, "3012"},
    {CL_ABGR, EIGHT_BITS, "3210"},
    {CL_INTENSITY, NOT_INTEGER, "0"},
    {CL_LUMINANCE, NOT_INTEGER, "0"},
    {CL_RGB, PACKED, "012"},
    {CL_RGBx, PACKED, "012x"},
    {CL_sRGB, SRGB, "012"},
    {CL_sRGBx, SRGB, "012x"},
    {CL_sRGBA, SRGB, "0123"},
    {CL_sBGRA, SRGB, "2103"},
    {CL_DEPTH, DEPTH, "0"},
};

static const struct type types[] = {
    {CL_SNORM_INT8, 1, SNORM, {0}},
    {CL_SNORM_INT16, 2, SNORM, {0}},
    {CL_UNORM_INT8, 1, UNORM, {0}},
    {CL_UNORM_INT16, 2, UNORM, {0}},
    {CL_SIGNED_INT8, 1, SIGNED, {0}},
    {CL_SIGNED_INT16, 2, SIGNED, {0}},
    {CL_SIGNED_INT32, 4, SIGNED, {0}},
    {CL_UNSIGNED_INT8, 1, UNSIGNED, {0}},
    {CL_UNSIGNED_INT16, 2, UNSIGNED, {0}},
    {CL_UNSIGNED_INT32, 4, UNSIGNED, {0}},
    {CL_HALF_FLOAT, 2, REAL, {0}},
    {CL_FLOAT, 4, REAL, {0}},
    {CL_UNORM_SHORT_565, 2, BITS, {5, 6, 5}},
    {CL_UNORM_SHORT_555, 2, BITS, {5, 5, 5}},
    {CL_UNORM_INT_101010, 4, BITS, {10, 10, 10}},
    {CL_UNORM_INT_101010_2, 4, BITS, {10, 10, 10, 2}},
};

static bool go_together(const struct order *order, const struct type *type)
{
    if (type->kind == BITS)
        return type->bits[3] ? order->order == CL_RGBA : order->takes == PACKED;
    switch (order->takes) {
    case ANY_TYPE:
        return true;
    case EIGHT_BITS:
        return type->bytes == 1;
    case NOT_INTEGER:
        return type->kind != SIGNED && type->kind != UNSIGNED;
    case SRGB:
        return type->type == CL_UNORM_INT8;
    case DEPTH:
        return type->type == CL_UNORM_INT16 || type->type == CL_FLOAT;
    case PACKED:
        break;
    }
    return false;
}

static bool find(cl_image_format format, const struct order **order, const struct type **type)
{
    for (*order = orders; *order < orders + COUNT_OF(orders); ++*order)
        for (*type = types; (*order)->order == format.image_channel_order && *type < types + COUNT_OF(types); ++*type)
            if ((*type)->type == format.image_channel_data_type)
                return true;
    return false;
}

bool pixel_is_standard(cl_image_format format)
{
    const struct order *order = NULL;
    const struct type *type = NULL;
    return find(format, &order, &type) && go_together(order, type);
}

const struct scalar *pixel_scalar(cl_image_format format, bool *is_normalized)
{
    const struct order *order = NULL;
    const struct type *type = NULL;
    if (!find(format, &order, &type) || type->kind == BITS)
        return NULL;
    *is_normalized = type->kind == SNORM || type->kind == UNORM;
    return scalar_find(type->kind == REAL                            ? SCALAR_REAL
                       : type->kind == SNORM || type->kind == SIGNED ? SCALAR_SIGNED
                                                                     : SCALAR_UNSIGNED,
                       type->bytes);
}

size_t pixel_bytes(cl_image_format format)
{
    const struct order *order = NULL;
    const struct type *type = NULL;
    if (!find(format, &order, &type))
        return 0;
    return type->kind == BITS ? type->bytes : type->bytes * strlen(order->channels);
}

/* Rounds to even, and takes NaN for 0. */
static int64_t normalize(float value, float least, uint64_t scale)
{
    return isnan(value) ? 0 : lrintf(fminf(fmaxf(value, least), 1) * (float)scale);
}

static float real_of(uint32_t bits)
{
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint64_t pack_channel(const struct type *type, uint32_t bits, bool is_srgb)
{
    float value = real_of(bits);
    uint64_t most = word_mask(type->bytes);
    int64_t most_signed = (int64_t)(most / 2);
    int64_t integer = (int32_t)bits;
    if (is_srgb)
        value = value < 0.0031308F ? 12.92F * value : 1.055F * powf(value, 1 / 2.4F) - 0.055F;
    switch (type->kind) {
    case SNORM:
        return (uint64_t)normalize(value, -1, most / 2);
    case UNORM:
        return (uint64_t)normalize(value, 0, most);
    case SIGNED:
        return (uint64_t)(integer > most_signed        ? most_signed
                          : integer < -most_signed - 1 ? -most_signed - 1
                                                       : integer);
    case UNSIGNED:
        return word_min(bits, most);
    case REAL:
    case BITS:
        break;
    }
    return type->bytes == 2 ? cl_half_from_float(value, CL_HALF_RTE) : bits;
}

void pixel_pack(cl_image_format format, const void *color, uint8_t *pixel)
{
    const struct order *order = NULL;
    const struct type *type = NULL;
    if (!find(format, &order, &type))
        return;
    uint32_t parts[4] = {0};
    memcpy(parts, color, order->takes == DEPTH ? sizeof *parts : sizeof parts);
    uint64_t packed = 0;
    for (size_t i = 0; i < 4 && type->bits[i]; i++)
        packed = packed << type->bits[i] | (uint64_t)normalize(real_of(parts[i]), 0, (1U << type->bits[i]) - 1);
    memcpy(pixel, &packed, type->bytes);
    for (const char *channel = order->channels; type->kind != BITS && *channel; channel++, pixel += type->bytes) {
        packed =
            *channel == 'x' ? 0 : pack_channel(type, parts[*channel - '0'], order->takes == SRGB && *channel != '3');
        memcpy(pixel, &packed, type->bytes);
    }
}
