/* Making images, and what they answer. */
#include "mock/image.h"

#include "api/pixel.h"
#include "mock/box.h"

/* For each of our three dimensions: the member of cl_image_desc that has it, and the device's limit; or zeros. */
struct image_type {
    cl_mem_object_type type;
    cl_version since;
    struct {
        size_t offset;
        cl_device_info limit;
    } axes[3];
};

#define AXIS(member, limit)                                                                                            \
    {                                                                                                                  \
        offsetof(cl_image_desc, image_##member), CL_DEVICE_IMAGE##limit                                                \
    }

static const struct image_type image_types[] = {
    {CL_MEM_OBJECT_IMAGE2D, OPENCL(1, 0), {AXIS(width, 2D_MAX_WIDTH), AXIS(height, 2D_MAX_HEIGHT)}},
    {CL_MEM_OBJECT_IMAGE3D,
     OPENCL(1, 0),
     {AXIS(width, 3D_MAX_WIDTH), AXIS(height, 3D_MAX_HEIGHT), AXIS(depth, 3D_MAX_DEPTH)}},
    {CL_MEM_OBJECT_IMAGE1D, OPENCL(1, 2), {AXIS(width, 2D_MAX_WIDTH)}},
    {CL_MEM_OBJECT_IMAGE1D_BUFFER, OPENCL(1, 2), {AXIS(width, _MAX_BUFFER_SIZE)}},
    {CL_MEM_OBJECT_IMAGE1D_ARRAY, OPENCL(1, 2), {AXIS(width, 2D_MAX_WIDTH), AXIS(array_size, _MAX_ARRAY_SIZE)}},
    {CL_MEM_OBJECT_IMAGE2D_ARRAY,
     OPENCL(1, 2),
     {AXIS(width, 2D_MAX_WIDTH), AXIS(height, 2D_MAX_HEIGHT), AXIS(array_size, _MAX_ARRAY_SIZE)}},
};

static const struct image_type *find_type(const void *object, cl_mem_object_type type)
{
    for (const struct image_type *each = image_types; each < image_types + COUNT_OF(image_types); each++)
        if (each->type == type && object_has_version(object, each->since))
            return each;
    return NULL;
}

static bool are_equal(cl_image_format a, cl_image_format b)
{
    return a.image_channel_order == b.image_channel_order && a.image_channel_data_type == b.image_channel_data_type;
}

static bool serves(const struct profile_format *format, cl_mem_object_type type, cl_mem_flags flags)
{
    cl_mem_flags access = flags & CL_MEM_KERNEL_READ_AND_WRITE ? CL_MEM_KERNEL_READ_AND_WRITE
                          : flags & MEM_ACCESS_FLAGS           ? flags & MEM_ACCESS_FLAGS
                                                               : CL_MEM_READ_WRITE;
    return format->type == type && format->access & access;
}

static bool has_format(const struct device *device, cl_mem_object_type type, cl_mem_flags flags, cl_image_format format)
{
    const struct profile *profile = device->profile;
    for (const struct profile_format *each = profile->formats; each < profile->formats + profile->format_count; each++)
        if (serves(each, type, flags) && are_equal(each->format, format))
            return true;
    return false;
}

static const char *name_of(enum api_type_id type, uint64_t value)
{
    const struct api_member *member = api_find_member(&api_types[type], value);
    return member ? member->name : "?";
}

/* Only with `explains` does it reject; else it just gives the status. */
static cl_int fit(const struct device *device, cl_mem_object_type type, cl_mem_flags flags,
                  const struct image_shape *shape, bool explains)
{
    if (!device_number(device, CL_DEVICE_IMAGE_SUPPORT))
        return explains ? reject(CL_INVALID_OPERATION, "this device has no images") : CL_INVALID_OPERATION;
    const struct image_type *described = find_type(device, type);
    for (size_t i = 0; i < 3 && described->axes[i].limit; i++) {
        cl_device_info key = described->axes[i].limit;
        if (shape->extent[i] > device_number(device, key))
            return explains ? reject(CL_INVALID_IMAGE_SIZE, "%zu is over this device's %s of %lu", shape->extent[i],
                                     name_of(API_TYPE_DEVICE_INFO, key), device_number(device, key))
                            : CL_INVALID_IMAGE_SIZE;
    }
    if (has_format(device, type, flags, shape->format))
        return CL_SUCCESS;
    return explains ? reject(CL_IMAGE_FORMAT_NOT_SUPPORTED, "this device has no %s %s for a %s with these flags",
                             name_of(API_TYPE_CHANNEL_ORDER, shape->format.image_channel_order),
                             name_of(API_TYPE_CHANNEL_TYPE, shape->format.image_channel_data_type),
                             name_of(API_TYPE_MEM_TYPE, type))
                    : CL_IMAGE_FORMAT_NOT_SUPPORTED;
}

cl_int image_check_device(const struct device *device, const struct mem *image)
{
    return fit(device, image->type, image->flags, &image->image, true);
}

static cl_int check_any_device(const struct context *context, cl_mem_object_type type, cl_mem_flags flags,
                               const struct image_shape *shape)
{
    const struct device *best = context->devices[0];
    for (size_t i = 1; i < context->device_count; i++)
        if (fit(context->devices[i], type, flags, shape, false) == CL_SUCCESS ||
            !device_number(best, CL_DEVICE_IMAGE_SUPPORT))
            best = context->devices[i];
    return fit(best, type, flags, shape, true);
}

cl_int image_take_pitches(cl_mem_object_type type, size_t pitch[2], size_t row_pitch, size_t slice_pitch,
                          const size_t region[3], cl_int status)
{
    if (type != CL_MEM_OBJECT_IMAGE1D_ARRAY)
        return box_take_pitches(pitch, row_pitch, image_has_slices(type) ? slice_pitch : 0, region, status);
    TRY(box_take_pitches(pitch, row_pitch, slice_pitch, (size_t[]){region[0], 1, 1}, status));
    return box_take_pitches(pitch, pitch[1], 0, region, status);
}

/* The functions of OpenCL 1.0 have no descriptor to blame. */
static cl_int bad_size_status(void)
{
    return mock_call->function == API_clCreateImage2D || mock_call->function == API_clCreateImage3D
               ? CL_INVALID_IMAGE_SIZE
               : CL_INVALID_IMAGE_DESCRIPTOR;
}

static bool is_valid(const struct context *context, cl_image_format format)
{
    for (size_t i = 0; i < context->device_count && !pixel_is_standard(format); i++) {
        const struct profile *profile = context->devices[i]->profile;
        for (size_t j = 0; j < profile->format_count; j++)
            if (are_equal(profile->formats[j].format, format))
                return true;
    }
    return pixel_is_standard(format);
}

static cl_int take_shape(const struct context *context, const cl_image_format *format, const cl_image_desc *desc,
                         struct image_shape *shape)
{
    if (!format || !is_valid(context, *format) || !(shape->pixel_bytes = pixel_bytes(*format)))
        return reject(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                      format ? "the channel order and type do not go together" : "image_format is NULL");
    shape->format = *format;
    const struct image_type *type = desc ? find_type(context, desc->image_type) : NULL;
    if (!type)
        return reject(CL_INVALID_IMAGE_DESCRIPTOR, desc ? "image_type is not a type of image" : "image_desc is NULL");
    if (desc->num_mip_levels || desc->num_samples)
        return reject(CL_INVALID_IMAGE_DESCRIPTOR, "the mock has no mip levels or samples");
    for (size_t i = 0; i < 3; i++)
        if (!(shape->extent[i] = type->axes[i].limit ? word_at((const uint8_t *)desc + type->axes[i].offset, 0) : 1))
            return reject(CL_INVALID_IMAGE_SIZE, "a size of the image is 0");
    return CL_SUCCESS;
}

static bool can_view(cl_channel_order view, cl_channel_order other)
{
    static const cl_channel_order pairs[][2] = {
        {CL_sBGRA, CL_BGRA}, {CL_sRGBA, CL_RGBA}, {CL_sRGB, CL_RGB}, {CL_sRGBx, CL_RGBx}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if ((view == pairs[i][0] && other == pairs[i][1]) || (view == pairs[i][1] && other == pairs[i][0]))
            return true;
    return view == other || (view == CL_DEPTH && other == CL_R);
}

static cl_int take_parent(const struct context *context, const cl_image_desc *desc, const struct image_shape *shape,
                          struct mem **parent)
{
    *parent = object_find(desc->buffer, API_TYPE_MEM);
    bool is_2d = desc->image_type == CL_MEM_OBJECT_IMAGE2D;
    if (!desc->buffer && desc->image_type != CL_MEM_OBJECT_IMAGE1D_BUFFER)
        return CL_SUCCESS;
    if (!*parent || (*parent)->object.context != context)
        return reject(CL_INVALID_IMAGE_DESCRIPTOR, "buffer is not a memory object of this context");
    if (is_2d && (*parent)->type == CL_MEM_OBJECT_IMAGE2D && object_has_version(context, OPENCL(2, 0))) {
        const struct image_shape *other = &(*parent)->image;
        if (memcmp(other->extent, shape->extent, sizeof shape->extent) != 0 ||
            (desc->image_row_pitch && desc->image_row_pitch != other->pitch[0]) ||
            !can_view(shape->format.image_channel_order, other->format.image_channel_order) ||
            other->format.image_channel_data_type != shape->format.image_channel_data_type)
            return reject(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                          "an image of an image may differ from it only in being sRGB or depth");
        return CL_SUCCESS;
    }
    if ((*parent)->type != CL_MEM_OBJECT_BUFFER || (!is_2d && desc->image_type != CL_MEM_OBJECT_IMAGE1D_BUFFER))
        return reject(CL_INVALID_IMAGE_DESCRIPTOR, "an image of this type cannot be made from that object");
    size_t alignment = context_most(context, CL_DEVICE_IMAGE_PITCH_ALIGNMENT) * shape->pixel_bytes;
    if (is_2d && alignment == 0)
        return reject(CL_INVALID_OPERATION, "this device cannot make a 2D image from a buffer");
    if (is_2d && (desc->image_row_pitch ? desc->image_row_pitch : shape->extent[0] * shape->pixel_bytes) % alignment)
        return reject(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the row pitch is no multiple of this device's %zu bytes",
                      alignment);
    alignment = is_2d ? context_most(context, CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT) * shape->pixel_bytes : 0;
    if (alignment && (*parent)->flags & CL_MEM_USE_HOST_PTR && (uintptr_t)(*parent)->bytes % alignment)
        return reject(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                      "the buffer's host_ptr is not aligned to this device's %zu bytes", alignment);
    return CL_SUCCESS;
}

/* The pitches of the memory that the program gave. */
static cl_int take_pitches(const cl_image_desc *desc, bool has_host_ptr, const struct image_shape *shape,
                           size_t pitch[2])
{
    cl_int status = bad_size_status();
    bool may_have_rows = desc->buffer && desc->image_type == CL_MEM_OBJECT_IMAGE2D;
    if (!has_host_ptr && ((desc->image_row_pitch && !may_have_rows) || desc->image_slice_pitch))
        return reject(status, "without a host pointer, the %s must be 0", may_have_rows ? "slice pitch" : "pitches");
    size_t region[3] = {shape->extent[0] * shape->pixel_bytes, shape->extent[1], shape->extent[2]};
    TRY(image_take_pitches(desc->image_type, pitch, desc->image_row_pitch, desc->image_slice_pitch, region, status));
    size_t row_pitch = desc->image_row_pitch ? desc->image_row_pitch : region[0];
    if (row_pitch % shape->pixel_bytes || (image_has_slices(desc->image_type) && desc->image_slice_pitch % row_pitch))
        return reject(status, "the row pitch must be a multiple of a pixel, and the slice pitch of a row");
    return pitch[1] > SIZE_MAX / shape->extent[2] ? reject(CL_INVALID_IMAGE_SIZE, "the image is larger than any memory")
                                                  : CL_SUCCESS;
}

static cl_int make_storage(struct context *context, cl_mem_object_type type, cl_mem_flags flags,
                           struct image_shape *shape, struct mem *parent, void *host_ptr, struct mem **image)
{
    struct box host = {host_ptr, {shape->pitch[0], shape->pitch[1]}, NULL};
    size_t region[3] = {shape->extent[0] * shape->pixel_bytes, shape->extent[1], shape->extent[2]};
    if (parent && parent->type == CL_MEM_OBJECT_IMAGE2D)
        memcpy(shape->pitch, parent->image.pitch, sizeof shape->pitch);
    if (!parent && !(flags & CL_MEM_USE_HOST_PTR))
        TRY(box_take_pitches(shape->pitch, 0, 0, region, CL_INVALID_IMAGE_SIZE));
    size_t size = shape->pitch[1] * shape->extent[2];
    if (parent && size > parent->size)
        return reject(CL_INVALID_IMAGE_DESCRIPTOR, "the image needs %zu bytes, but its buffer has %zu", size,
                      parent->size);
    if (parent)
        return mem_new_part(parent, type, flags, 0, size, image);
    TRY(mem_check_size(context, size, CL_MEM_OBJECT_ALLOCATION_FAILURE));
    TRY(mem_new(context, type, flags, size, host_ptr, image));
    if (flags & CL_MEM_COPY_HOST_PTR)
        box_copy((struct box){(*image)->bytes, {shape->pitch[0], shape->pitch[1]}, NULL}, host, region);
    return CL_SUCCESS;
}

static void note_told_pitches(struct mem *image, const cl_image_desc *desc)
{
    struct image_shape *shape = &image->image;
    size_t row = image->parent ? shape->pitch[0] : shape->extent[0] * shape->pixel_bytes;
    row = desc->image_row_pitch ? desc->image_row_pitch : row;
    size_t slice = image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? row : row * shape->extent[1];
    slice = desc->image_slice_pitch ? desc->image_slice_pitch : slice;
    shape->told_pitch[0] = row;
    shape->told_pitch[1] = image_has_slices(image->type) ? slice : 0;
}

cl_int mock_clCreateImageWithProperties(struct context *context, const cl_mem_properties *properties,
                                        cl_mem_flags flags, const cl_image_format *format, const cl_image_desc *desc,
                                        void *host_ptr, cl_mem *result)
{
    struct image_shape shape = {0};
    struct mem *parent = NULL;
    struct mem *image = NULL;
    TRY(mem_check_properties(properties));
    TRY(mem_check_flags(context, flags, host_ptr));
    if (!context_any(context, CL_DEVICE_IMAGE_SUPPORT))
        return reject(CL_INVALID_OPERATION, "this device has no images");
    TRY(take_shape(context, format, desc, &shape));
    TRY(take_parent(context, desc, &shape, &parent));
    TRY(parent ? mem_inherit_flags(parent, &flags) : CL_SUCCESS);
    TRY(check_any_device(context, desc->image_type, flags, &shape));
    TRY(take_pitches(desc, host_ptr != NULL, &shape, shape.pitch));
    TRY(make_storage(context, desc->image_type, flags, &shape, parent, host_ptr, &image));
    image->image = shape;
    note_told_pitches(image, desc);
    image->has_properties = properties != NULL;
    *result = object_handle(image);
    return CL_SUCCESS;
}

cl_int mock_clCreateImage(struct context *context, cl_mem_flags flags, const cl_image_format *format,
                          const cl_image_desc *desc, void *host_ptr, cl_mem *result)
{
    return mock_clCreateImageWithProperties(context, NULL, flags, format, desc, host_ptr, result);
}

cl_int mock_clCreateImage2D(struct context *context, cl_mem_flags flags, const cl_image_format *format, size_t width,
                            size_t height, size_t row_pitch, void *host_ptr, cl_mem *result)
{
    cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE2D,
                          .image_width = width,
                          .image_height = height,
                          .image_row_pitch = row_pitch};
    return mock_clCreateImage(context, flags, format, &desc, host_ptr, result);
}

cl_int mock_clCreateImage3D(struct context *context, cl_mem_flags flags, const cl_image_format *format, size_t width,
                            size_t height, size_t depth, size_t row_pitch, size_t slice_pitch, void *host_ptr,
                            cl_mem *result)
{
    cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE3D,
                          .image_width = width,
                          .image_height = height,
                          .image_depth = depth,
                          .image_row_pitch = row_pitch,
                          .image_slice_pitch = slice_pitch};
    return depth == 1 ? reject(CL_INVALID_IMAGE_SIZE, "the depth must be over 1")
                      : mock_clCreateImage(context, flags, format, &desc, host_ptr, result);
}

static void collect_formats(const struct context *context, cl_mem_flags flags, cl_mem_object_type type,
                            struct blob *formats)
{
    for (size_t i = 0; i < context->device_count; i++) {
        const struct profile *profile = context->devices[i]->profile;
        for (const struct profile_format *each = profile->formats; each < profile->formats + profile->format_count;
             each++) {
            bool is_new = serves(each, type, flags);
            for (size_t earlier = 0; earlier < i && is_new; earlier++)
                is_new = !has_format(context->devices[earlier], type, flags, each->format);
            if (is_new)
                blob_add(formats, &each->format, sizeof each->format);
        }
    }
}

cl_int mock_clGetSupportedImageFormats(struct context *context, cl_mem_flags flags, cl_mem_object_type type,
                                       cl_uint capacity, cl_image_format *list, cl_uint *count_ret)
{
    cl_mem_flags usual =
        flags & ~(cl_mem_flags)(object_has_version(context, OPENCL(2, 0)) ? CL_MEM_KERNEL_READ_AND_WRITE : 0);
    TRY(mem_check_flags(context, usual, usual & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) ? context : NULL));
    if (!find_type(context, type))
        return reject(CL_INVALID_VALUE, "0x%X is not a type of image", type);
    if (list && capacity == 0)
        return reject(CL_INVALID_VALUE, "num_entries is 0");
    struct blob formats = {0};
    collect_formats(context, flags, type, &formats);
    _Static_assert(sizeof *list == sizeof(void *), "a format is listed as a handle is");
    if (list || count_ret)
        info_reply_list(capacity, list, count_ret, formats.bytes, formats.size / sizeof *list);
    bool failed = formats.failed;
    blob_free(&formats);
    return failed ? reject_memory() : CL_SUCCESS;
}

void image_show_pitches(const struct mem *image, size_t *row_pitch, size_t *slice_pitch)
{
    const size_t *pitch = image->image.pitch;
    *row_pitch = pitch[0];
    *slice_pitch = !image_has_slices(image->type) ? 0 : pitch[image->type != CL_MEM_OBJECT_IMAGE1D_ARRAY];
}

cl_image_desc image_describe(const struct mem *image)
{
    cl_image_desc desc = {.image_type = image->type};
    const struct image_type *type = find_type(image, image->type);
    for (size_t i = 0; i < 3 && type->axes[i].limit; i++)
        memcpy((uint8_t *)&desc + type->axes[i].offset, &image->image.extent[i], sizeof(size_t));
    image_show_pitches(image, &desc.image_row_pitch, &desc.image_slice_pitch);
    return desc;
}

static cl_int answer(const struct mem *image, cl_image_info name, struct info_query query)
{
    cl_image_desc desc = image_describe(image);
    if (name >= CL_IMAGE_ARRAY_SIZE && !object_has_version(image, OPENCL(1, 2)))
        return UNKNOWN_QUERY;
    switch (name) {
    case CL_IMAGE_FORMAT:
        return info_reply(query, &image->image.format, sizeof image->image.format);
    case CL_IMAGE_ELEMENT_SIZE:
        return REPLY(query, size_t, image->image.pixel_bytes);
    case CL_IMAGE_ROW_PITCH:
        return REPLY(query, size_t, image->image.told_pitch[0]);
    case CL_IMAGE_SLICE_PITCH:
        return REPLY(query, size_t, image->image.told_pitch[1]);
    case CL_IMAGE_WIDTH:
        return REPLY(query, size_t, desc.image_width);
    case CL_IMAGE_HEIGHT:
        return REPLY(query, size_t, desc.image_height);
    case CL_IMAGE_DEPTH:
        return REPLY(query, size_t, desc.image_depth);
    case CL_IMAGE_ARRAY_SIZE:
        return REPLY(query, size_t, desc.image_array_size);
    case CL_IMAGE_BUFFER:
        return REPLY(query, void *,
                     image->parent && image->parent->type == CL_MEM_OBJECT_BUFFER ? object_handle(image->parent)
                                                                                  : NULL);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES:
        return REPLY(query, cl_uint, 0);
    default:
        return UNKNOWN_QUERY;
    }
}

cl_int mock_clGetImageInfo(struct mem *image, cl_image_info name, struct info_query query)
{
    return mock_finish_query(answer(image, name, query), name, query);
}
