#include "mock/map.h"
#include "mock/svm.h"

cl_int mock_clCreateBufferWithProperties(struct context *context, const cl_mem_properties *properties,
                                         cl_mem_flags flags, size_t size, void *host_ptr, cl_mem *result)
{
    TRY(mem_check_properties(properties));
    TRY(mem_check_flags(context, flags, host_ptr));
    TRY(mem_check_size(context, size, CL_INVALID_BUFFER_SIZE));
    size_t svm_bytes = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) ? svm_bytes_from(context, host_ptr) : 0;
    if (svm_bytes && size > svm_bytes)
        return reject(CL_INVALID_BUFFER_SIZE, "%zu bytes overrun the %zu of the SVM allocation", size, svm_bytes);
    struct mem *buffer = NULL;
    TRY(mem_new(context, CL_MEM_OBJECT_BUFFER, flags, size, host_ptr, &buffer));
    if (flags & CL_MEM_COPY_HOST_PTR)
        memcpy(buffer->bytes, host_ptr, size);
    buffer->has_properties = properties != NULL;
    *result = object_handle(buffer);
    return CL_SUCCESS;
}

cl_int mock_clCreateBuffer(struct context *context, cl_mem_flags flags, size_t size, void *host_ptr, cl_mem *result)
{
    return mock_clCreateBufferWithProperties(context, NULL, flags, size, host_ptr, result);
}

cl_int mock_clCreateSubBuffer(struct mem *buffer, cl_mem_flags flags, cl_buffer_create_type type, const void *info,
                              cl_mem *result)
{
    const cl_buffer_region *region = info;
    const struct context *context = buffer->object.context;
    if (buffer->parent)
        return reject(CL_INVALID_MEM_OBJECT, "the buffer is a sub-buffer itself");
    TRY(mem_inherit_flags(buffer, &flags));
    if (type != CL_BUFFER_CREATE_TYPE_REGION || !region)
        return reject(CL_INVALID_VALUE, "no region is given");
    TRY(mem_check_range(buffer, region->origin, region->size));
    if (region->size == 0)
        return reject(CL_INVALID_BUFFER_SIZE, "the size is 0");
    size_t alignment = SIZE_MAX;
    for (size_t i = 0; i < context->device_count; i++)
        alignment = word_min(alignment, context->devices[i]->limits.alignment);
    if (region->origin % alignment)
        return reject(CL_MISALIGNED_SUB_BUFFER_OFFSET,
                      "the origin %zu is no multiple of this device's %zu bytes (%zu bits)", region->origin, alignment,
                      8 * alignment);
    struct mem *part = NULL;
    TRY(mem_new_part(buffer, CL_MEM_OBJECT_BUFFER, flags, region->origin, region->size, &part));
    *result = object_handle(part);
    return CL_SUCCESS;
}

static cl_int take_range(const struct queue *queue, struct mem *buffer, size_t offset, size_t size, struct box *box)
{
    TRY(mem_check_use(queue, buffer));
    TRY(mem_check_range(buffer, offset, size));
    *box = (struct box){.start = buffer->bytes + offset, .mem = buffer};
    return CL_SUCCESS;
}

/* The host's side of a rectangle has no buffer. */
static cl_int take_rectangle(struct box *box, const size_t *origin, const size_t *region, size_t row_pitch,
                             size_t slice_pitch)
{
    if (!origin || !region || !region[0] || !region[1] || !region[2])
        return reject(CL_INVALID_VALUE, "an origin or the region is NULL, or the region is empty");
    TRY(box_take_pitches(box->pitch, row_pitch, slice_pitch, region, CL_INVALID_VALUE));
    if (box->pitch[1] % box->pitch[0])
        return reject(CL_INVALID_VALUE, "a slice pitch of %zu is no multiple of the row pitch of %zu", slice_pitch,
                      box->pitch[0]);
    double end = (double)origin[0] + (double)region[0]; /* only to see that the sums below cannot overflow */
    size_t offset = origin[0];
    size_t size = region[0];
    for (size_t i = 0; i < 2; i++) {
        end += ((double)origin[i + 1] + (double)region[i + 1] - 1) * (double)box->pitch[i];
        offset += origin[i + 1] * box->pitch[i];
        size += (region[i + 1] - 1) * box->pitch[i];
    }
    if (end > 0x1p62)
        return reject(CL_INVALID_VALUE, "the rectangle lies beyond any memory");
    TRY(box->mem ? mem_check_range(box->mem, offset, size) : CL_SUCCESS);
    box->start += offset;
    return CL_SUCCESS;
}

static cl_int enqueue_with_host(struct queue *queue, cl_command_type type, struct order order, bool blocks,
                                struct box device, struct box host, const size_t *region)
{
    bool reads = type == CL_COMMAND_READ_BUFFER || type == CL_COMMAND_READ_BUFFER_RECT;
    TRY(mem_check_host_access(device.mem, reads ? CL_MAP_READ : CL_MAP_WRITE));
    return box_enqueue_copy(queue, type, order, blocks, reads ? host : device, reads ? device : host, region);
}

static cl_int transfer_range(struct queue *queue, cl_command_type type, struct mem *buffer, bool blocks, size_t offset,
                             size_t size, const void *host, struct order order)
{
    struct box device;
    TRY(take_range(queue, buffer, offset, size, &device));
    if (!host)
        return reject(CL_INVALID_VALUE, "ptr is NULL");
    /* OpenCL 2.0 dropped this rule. */
    if (size == 0 && !object_has_version(queue, OPENCL(2, 0)))
        return reject(CL_INVALID_VALUE, "the size is 0");
    return enqueue_with_host(queue, type, order, blocks, device, (struct box){.start = (uint8_t *)host},
                             (size_t[]){size, 1, 1});
}

cl_int mock_clEnqueueReadBuffer(struct queue *queue, struct mem *buffer, cl_bool blocks, size_t offset, size_t size,
                                void *host, struct order order)
{
    return transfer_range(queue, CL_COMMAND_READ_BUFFER, buffer, blocks, offset, size, host, order);
}

cl_int mock_clEnqueueWriteBuffer(struct queue *queue, struct mem *buffer, cl_bool blocks, size_t offset, size_t size,
                                 const void *host, struct order order)
{
    return transfer_range(queue, CL_COMMAND_WRITE_BUFFER, buffer, blocks, offset, size, host, order);
}

/* One side of a rectangular transfer, as the program gave it. */
struct side {
    struct box box;
    const size_t *origin;
    size_t row_pitch, slice_pitch;
};

static cl_int take_side(const struct queue *queue, struct side *side, const size_t *region)
{
    if (side->box.mem) {
        TRY(mem_check_use(queue, side->box.mem));
        side->box.start = side->box.mem->bytes;
    }
    if (!side->box.start)
        return reject(CL_INVALID_VALUE, "ptr is NULL");
    return take_rectangle(&side->box, side->origin, region, side->row_pitch, side->slice_pitch);
}

static cl_int transfer_rectangle(struct queue *queue, cl_command_type type, bool blocks, struct side device,
                                 struct side host, const size_t *region, struct order order)
{
    TRY(take_side(queue, &device, region));
    TRY(take_side(queue, &host, region));
    return enqueue_with_host(queue, type, order, blocks, device.box, host.box, region);
}

cl_int mock_clEnqueueReadBufferRect(struct queue *queue, struct mem *buffer, cl_bool blocks, const size_t *origin,
                                    const size_t *host_origin, const size_t *region, size_t row_pitch,
                                    size_t slice_pitch, size_t host_row_pitch, size_t host_slice_pitch, void *host,
                                    struct order order)
{
    return transfer_rectangle(
        queue, CL_COMMAND_READ_BUFFER_RECT, blocks, (struct side){{.mem = buffer}, origin, row_pitch, slice_pitch},
        (struct side){{.start = host}, host_origin, host_row_pitch, host_slice_pitch}, region, order);
}

cl_int mock_clEnqueueWriteBufferRect(struct queue *queue, struct mem *buffer, cl_bool blocks, const size_t *origin,
                                     const size_t *host_origin, const size_t *region, size_t row_pitch,
                                     size_t slice_pitch, size_t host_row_pitch, size_t host_slice_pitch,
                                     const void *host, struct order order)
{
    return transfer_rectangle(
        queue, CL_COMMAND_WRITE_BUFFER_RECT, blocks, (struct side){{.mem = buffer}, origin, row_pitch, slice_pitch},
        (struct side){{.start = (uint8_t *)host}, host_origin, host_row_pitch, host_slice_pitch}, region, order);
}

static cl_int enqueue_between(struct queue *queue, cl_command_type type, struct order order, struct box to,
                              struct box from, const size_t *region)
{
    if (mem_root(to.mem) == mem_root(from.mem) && box_overlaps(to, from, region))
        return reject(CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
    return box_enqueue_copy(queue, type, order, false, to, from, region);
}

cl_int mock_clEnqueueCopyBuffer(struct queue *queue, struct mem *source, struct mem *destination, size_t source_offset,
                                size_t destination_offset, size_t size, struct order order)
{
    struct box from;
    struct box to;
    TRY(take_range(queue, source, source_offset, size, &from));
    TRY(take_range(queue, destination, destination_offset, size, &to));
    if (size == 0 && !object_has_version(queue, OPENCL(2, 0)))
        return reject(CL_INVALID_VALUE, "the size is 0");
    return enqueue_between(queue, CL_COMMAND_COPY_BUFFER, order, to, from, (size_t[]){size, 1, 1});
}

cl_int mock_clEnqueueCopyBufferRect(struct queue *queue, struct mem *source, struct mem *destination,
                                    const size_t *source_origin, const size_t *destination_origin, const size_t *region,
                                    size_t source_row_pitch, size_t source_slice_pitch, size_t destination_row_pitch,
                                    size_t destination_slice_pitch, struct order order)
{
    struct side from = {{.mem = source}, source_origin, source_row_pitch, source_slice_pitch};
    struct side to = {{.mem = destination}, destination_origin, destination_row_pitch, destination_slice_pitch};
    TRY(take_side(queue, &from, region));
    TRY(take_side(queue, &to, region));
    if (source == destination && (from.box.pitch[0] != to.box.pitch[0] || from.box.pitch[1] != to.box.pitch[1]))
        return reject(CL_INVALID_VALUE, "within one buffer, both sides must have the same pitches");
    return enqueue_between(queue, CL_COMMAND_COPY_BUFFER_RECT, order, to.box, from.box, region);
}

cl_int mock_clEnqueueFillBuffer(struct queue *queue, struct mem *buffer, const void *pattern, size_t pattern_bytes,
                                size_t offset, size_t size, struct order order)
{
    struct box to;
    TRY(take_range(queue, buffer, offset, size, &to));
    TRY(box_check_pattern(pattern, pattern_bytes, offset, size));
    return box_enqueue_fill(queue, CL_COMMAND_FILL_BUFFER, order, to, (size_t[]){size, 1, 1}, pattern, pattern_bytes);
}

cl_int mock_clEnqueueMapBuffer(struct queue *queue, struct mem *buffer, cl_bool blocks, cl_map_flags flags,
                               size_t offset, size_t size, struct order order, void **result)
{
    struct box box;
    TRY(take_range(queue, buffer, offset, size, &box));
    if (size == 0)
        return reject(CL_INVALID_VALUE, "the size is 0");
    TRY(mem_check_map_flags(queue, flags));
    TRY(mem_check_host_access(buffer, flags));
    return map_enqueue(queue, CL_COMMAND_MAP_BUFFER, order, blocks, flags, box, (size_t[]){size, 1, 1}, result);
}
