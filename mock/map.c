#include "mock/map.h"

#include "mock/pattern.h"
#include "mock/recorded/recorded.h"

/* A copy is committed whole, and the program may want little of it. */
enum { LARGEST_COPY = 256 << 20 };

size_t map_count(const struct mem *mem)
{
    return mem->mappings.size / sizeof(struct mapping);
}

static struct mem *copy_of(const struct mapping *mapping)
{
    return mapping->host.mem != mapping->device.mem ? mapping->host.mem : NULL;
}

static size_t extent_of(struct box box, const size_t region[3])
{
    return region[0] + (region[1] - 1) * box.pitch[0] + (region[2] - 1) * box.pitch[1];
}

/* Drivers let maps for writing overlap, and the specification does not. */
static cl_int claim(struct mapping *mapping)
{
    struct box box = mapping->device;
    struct blob *claims = &mem_root(box.mem)->claims;
    const uint8_t *end = box.start + extent_of(box, mapping->region);
    const struct mapping *list = (const struct mapping *)claims->bytes;
    for (size_t i = 0; i < claims->size / sizeof *list; i++) {
        struct box other = list[i].device;
        if (other.start < end && box.start < other.start + extent_of(other, list[i].region) &&
            box_regions_overlap(box, mapping->region, other, list[i].region))
            return reject(CL_INVALID_OPERATION, "the region overlaps one that is already mapped for writing");
    }
    if (!blob_reserve(claims, sizeof *mapping))
        return reject_memory();
    blob_add(claims, mapping, sizeof *mapping);
    mapping->is_claimed = true;
    return CL_SUCCESS;
}

/* Lets go of what a mapping holds. No two claims start at the same byte. */
static void finish(const struct mapping *mapping)
{
    struct blob *claims = &mem_root(mapping->device.mem)->claims;
    struct mapping *list = (struct mapping *)claims->bytes;
    for (size_t i = claims->size / sizeof *list; mapping->is_claimed && i-- > 0;) {
        if (list[i].device.start == mapping->device.start) {
            claims->size -= sizeof *list;
            list[i] = list[claims->size / sizeof *list];
            break;
        }
    }
    object_drop(copy_of(mapping));
}

void map_forget_all(struct mem *mem)
{
    for (size_t i = map_count(mem); i-- > 0;)
        finish((struct mapping *)mem->mappings.bytes + i);
    blob_free(&mem->mappings);
    blob_free(&mem->claims);
}

static bool take_mapping(struct mem *mem, const void *address, struct mapping *taken)
{
    struct mapping *list = (struct mapping *)mem->mappings.bytes;
    for (size_t i = map_count(mem); i-- > 0;) {
        if (list[i].host.start == address) {
            *taken = list[i];
            mem->mappings.size -= sizeof *list;
            list[i] = list[map_count(mem)];
            return true;
        }
    }
    return false;
}

static cl_int choose_host_side(struct mapping *mapping)
{
    struct box box = mapping->host = mapping->device;
    size_t bytes = extent_of(box, mapping->region);
    if (!mock_settings.strict || box.mem->flags & CL_MEM_USE_HOST_PTR || bytes > LARGEST_COPY) {
        if (UNLIKELY(pattern_pending_count))
            pattern_expose(box.mem, box.start, bytes);
        return CL_SUCCESS;
    }
    TRY(mem_new_hidden(box.mem->object.context, bytes, &mapping->host.mem));
    mapping->host.start = memset(mapping->host.mem->bytes, PATTERN_BYTE, bytes);
    return CL_SUCCESS;
}

cl_int map_enqueue(struct queue *queue, cl_command_type type, struct order order, bool blocks, cl_map_flags flags,
                   struct box box, const size_t region[3], void **result)
{
    struct mem *mem = box.mem;
    struct mapping mapping = {.device = box, .region = {region[0], region[1], region[2]}, .flags = flags};
    if (!blob_reserve(&mem->mappings, sizeof mapping))
        return reject_memory();
    TRY(mock_settings.strict && flags & ~(cl_map_flags)CL_MAP_READ ? claim(&mapping) : CL_SUCCESS);
    cl_int status = choose_host_side(&mapping);
    if (status != CL_SUCCESS) {
        finish(&mapping);
        return status;
    }
    blob_add(&mem->mappings, &mapping, sizeof mapping);
    object_hold(mem);
    struct work keep = {.size = sizeof keep, .uses = {mem}};
    status = recorded_is_on ? recorded_enqueue_map(queue, type, order, blocks, &mapping)
             : copy_of(&mapping) && flags != CL_MAP_WRITE_INVALIDATE_REGION
                 ? box_enqueue_copy(queue, type, order, blocks, mapping.host, box, region)
                 : command_enqueue(queue, type, order, blocks, &keep);
    if (status == CL_SUCCESS)
        *result = mapping.host.start;
    else if (take_mapping(mem, mapping.host.start, &mapping))
        finish(&mapping);
    object_drop(mem);
    return status;
}

cl_int mock_clEnqueueUnmapMemObject(struct queue *queue, struct mem *mem, void *address, struct order order)
{
    const cl_command_type type = CL_COMMAND_UNMAP_MEM_OBJECT;
    struct mapping mapping;
    if (mem->type == CL_MEM_OBJECT_PIPE)
        return reject(CL_INVALID_MEM_OBJECT, "a pipe cannot be mapped");
    TRY(object_check_context(queue, mem));
    if (!take_mapping(mem, address, &mapping))
        return reject(CL_INVALID_VALUE, "mapped_ptr is not an address at which this object is mapped");
    /* Commands before the unmap may still use the copy as the host's memory. */
    struct work keep = {.size = sizeof keep, .uses = {mem, copy_of(&mapping)}};
    object_hold(mem);
    cl_int status = recorded_is_on ? recorded_enqueue_unmap(queue, type, order, &mapping)
                    : copy_of(&mapping) && mapping.flags != CL_MAP_READ
                        ? box_enqueue_copy(queue, type, order, false, mapping.device, mapping.host, mapping.region)
                        : command_enqueue(queue, type, order, false, &keep);
    if (status == CL_SUCCESS)
        finish(&mapping);
    else
        blob_add(&mem->mappings, &mapping, sizeof mapping);
    object_drop(mem);
    return status;
}
