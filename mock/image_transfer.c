#include "api/pixel.h"
#include "mock/image.h"
#include "mock/map.h"

/* A region of an image, and the same in bytes. */
struct window {
    struct box box;
    size_t region[3];
};

static cl_int take_window(const struct queue *queue, struct mem *image, const size_t *origin, const size_t *region,
                          struct window *window)
{
    const struct image_shape *shape = &image->image;
    TRY(mem_check_use(queue, image));
    if (!origin || !region)
        return reject(CL_INVALID_VALUE, "an origin or the region is NULL");
    for (size_t i = 0; i < 3; i++)
        if (region[i] == 0 || origin[i] > shape->extent[i] || region[i] > shape->extent[i] - origin[i])
            return reject(CL_INVALID_VALUE, "%zu pixels from %zu do not fit the image's %zu in dimension %zu",
                          region[i], origin[i], shape->extent[i], i);
    uint8_t *start =
        image->bytes + origin[0] * shape->pixel_bytes + origin[1] * shape->pitch[0] + origin[2] * shape->pitch[1];
    *window = (struct window){{start, {shape->pitch[0], shape->pitch[1]}, image},
                              {region[0] * shape->pixel_bytes, region[1], region[2]}};
    return CL_SUCCESS;
}

static cl_int transfer(struct queue *queue, cl_command_type type, struct mem *image, bool blocks, const size_t *origin,
                       const size_t *region, size_t row_pitch, size_t slice_pitch, const void *host_ptr,
                       struct order order)
{
    bool reads = type == CL_COMMAND_READ_IMAGE;
    struct window window;
    struct box host = {.start = (uint8_t *)host_ptr};
    TRY(take_window(queue, image, origin, region, &window));
    if (!host_ptr)
        return reject(CL_INVALID_VALUE, "ptr is NULL");
    if (slice_pitch && !image_has_slices(image->type))
        return reject(CL_INVALID_VALUE, "an image without slices needs a slice pitch of 0");
    TRY(image_take_pitches(image->type, host.pitch, row_pitch, slice_pitch, window.region, CL_INVALID_VALUE));
    TRY(mem_check_host_access(image, reads ? CL_MAP_READ : CL_MAP_WRITE));
    return box_enqueue_copy(queue, type, order, blocks, reads ? host : window.box, reads ? window.box : host,
                            window.region);
}

cl_int mock_clEnqueueReadImage(struct queue *queue, struct mem *image, cl_bool blocks, const size_t *origin,
                               const size_t *region, size_t row_pitch, size_t slice_pitch, void *host_ptr,
                               struct order order)
{
    return transfer(queue, CL_COMMAND_READ_IMAGE, image, blocks, origin, region, row_pitch, slice_pitch, host_ptr,
                    order);
}

cl_int mock_clEnqueueWriteImage(struct queue *queue, struct mem *image, cl_bool blocks, const size_t *origin,
                                const size_t *region, size_t row_pitch, size_t slice_pitch, const void *host_ptr,
                                struct order order)
{
    return transfer(queue, CL_COMMAND_WRITE_IMAGE, image, blocks, origin, region, row_pitch, slice_pitch, host_ptr,
                    order);
}

cl_int mock_clEnqueueCopyImage(struct queue *queue, struct mem *source, struct mem *destination,
                               const size_t *source_origin, const size_t *destination_origin, const size_t *region,
                               struct order order)
{
    struct window from;
    struct window to;
    TRY(take_window(queue, source, source_origin, region, &from));
    TRY(take_window(queue, destination, destination_origin, region, &to));
    if (memcmp(&source->image.format, &destination->image.format, sizeof(cl_image_format)) != 0)
        return reject(CL_IMAGE_FORMAT_MISMATCH, "the two images have different formats");
    if (source == destination && box_overlaps(to.box, from.box, to.region))
        return reject(CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
    return box_enqueue_copy(queue, CL_COMMAND_COPY_IMAGE, order, false, to.box, from.box, to.region);
}

static cl_int copy_with_buffer(struct queue *queue, cl_command_type type, struct mem *image, struct mem *buffer,
                               const size_t *origin, const size_t *region, size_t offset, struct order order)
{
    struct window window;
    TRY(mem_check_use(queue, buffer));
    if (image->parent == buffer && image->type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        return reject(CL_INVALID_MEM_OBJECT, "the image is made from that buffer");
    TRY(take_window(queue, image, origin, region, &window));
    size_t slice_bytes = window.region[0] * window.region[1];
    TRY(mem_check_range(buffer, offset, slice_bytes * window.region[2]));
    struct box packed = {buffer->bytes + offset, {window.region[0], slice_bytes}, buffer};
    bool to_buffer = type == CL_COMMAND_COPY_IMAGE_TO_BUFFER;
    return box_enqueue_copy(queue, type, order, false, to_buffer ? packed : window.box, to_buffer ? window.box : packed,
                            window.region);
}

cl_int mock_clEnqueueCopyImageToBuffer(struct queue *queue, struct mem *image, struct mem *buffer, const size_t *origin,
                                       const size_t *region, size_t offset, struct order order)
{
    return copy_with_buffer(queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, image, buffer, origin, region, offset, order);
}

cl_int mock_clEnqueueCopyBufferToImage(struct queue *queue, struct mem *buffer, struct mem *image, size_t offset,
                                       const size_t *origin, const size_t *region, struct order order)
{
    return copy_with_buffer(queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, image, buffer, origin, region, offset, order);
}

cl_int mock_clEnqueueFillImage(struct queue *queue, struct mem *image, const void *color, const size_t *origin,
                               const size_t *region, struct order order)
{
    struct window window;
    TRY(take_window(queue, image, origin, region, &window));
    if (!color)
        return reject(CL_INVALID_VALUE, "fill_color is NULL");
    uint8_t pixel[PIXEL_MOST_BYTES];
    pixel_pack(image->image.format, color, pixel);
    return box_enqueue_fill(queue, CL_COMMAND_FILL_IMAGE, order, window.box, window.region, pixel,
                            image->image.pixel_bytes);
}

cl_int mock_clEnqueueMapImage(struct queue *queue, struct mem *image, cl_bool blocks, cl_map_flags flags,
                              const size_t *origin, const size_t *region, size_t *row_pitch, size_t *slice_pitch,
                              struct order order, void **result)
{
    struct window window;
    TRY(take_window(queue, image, origin, region, &window));
    if (!row_pitch || (!slice_pitch && image_has_slices(image->type)))
        return reject(CL_INVALID_VALUE, "there is nowhere to put the %s pitch", row_pitch ? "slice" : "row");
    TRY(mem_check_map_flags(queue, flags));
    TRY(mem_check_host_access(image, flags));
    image_show_pitches(image, row_pitch, slice_pitch ? slice_pitch : &(size_t){0});
    return map_enqueue(queue, CL_COMMAND_MAP_IMAGE, order, blocks, flags, window.box, window.region, result);
}
