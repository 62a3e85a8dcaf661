#include "mock/map.h"

#include "mock/claim.h"
#include "mock/pattern.h"
#include "mock/recorded/recorded.h"

#include <search.h>
#include <stdlib.h>

/* A copy is committed whole, and the program may want little of it. */
enum { LARGEST_COPY = 256 << 20 };

/* An object's tree has the latest one for each address. */
struct live_map {
    struct mapping mapping;
    struct claim *claim;      /* or NULL */
    struct live_map *earlier; /* at the same address */
};

static struct mem *copy_of(const struct mapping *mapping)
{
    return mapping->host.mem != mapping->device.mem ? mapping->host.mem : NULL;
}

/* With the earlier ones. */
static void free_maps(void *latest)
{
    for (struct live_map *map = latest, *earlier = NULL; map; map = earlier) {
        earlier = map->earlier;
        claim_free(map->claim);
        object_drop(copy_of(&map->mapping));
        free(map);
    }
}

void map_forget_all(struct mem *mem)
{
    tdestroy(mem->maps, free_maps);
    mem->maps = NULL;
}

static int compare_maps(const void *first, const void *second)
{
    const uint8_t *a = ((const struct live_map *)first)->mapping.host.start;
    const uint8_t *b = ((const struct live_map *)second)->mapping.host.start;
    return (a > b) - (a < b);
}

static cl_int put_map(struct mem *mem, struct live_map *map)
{
    struct live_map **latest = tsearch(map, &mem->maps, compare_maps);
    if (!latest)
        return reject_memory();
    map->earlier = *latest == map ? NULL : *latest;
    *latest = map;
    mem->map_count++;
    return CL_SUCCESS;
}

/* NULL if there is none at that address. */
static struct live_map *take_map(struct mem *mem, void *address)
{
    struct live_map **latest = tfind(&(struct live_map){.mapping.host.start = address}, &mem->maps, compare_maps);
    if (!latest)
        return NULL;
    struct live_map *map = *latest;
    if (map->earlier)
        *latest = map->earlier;
    else
        tdelete(map, &mem->maps, compare_maps);
    map->earlier = NULL;
    mem->map_count--;
    return map;
}

static cl_int choose_host_side(struct mapping *mapping)
{
    struct box box = mapping->host = mapping->device;
    size_t bytes = box_extent(box, mapping->region);
    if (!mock_settings.strict || box.mem->flags & CL_MEM_USE_HOST_PTR || bytes > LARGEST_COPY) {
        if (UNLIKELY(pattern_pending_count))
            pattern_expose(box.mem, box.start, bytes);
        return CL_SUCCESS;
    }
    TRY(mem_new_hidden(box.mem->object.context, bytes, &mapping->host.mem));
    mapping->host.start = memset(mapping->host.mem->bytes, PATTERN_BYTE, bytes);
    return CL_SUCCESS;
}

static cl_int add_map(struct mapping *mapping)
{
    struct live_map *map = malloc(sizeof *map);
    if (!map)
        return reject_memory();
    *map = (struct live_map){.mapping = *mapping};
    bool claims = mock_settings.strict && mapping->flags & ~(cl_map_flags)CL_MAP_READ;
    cl_int status = claims ? claim_new(mapping->device, mapping->region, &map->claim) : CL_SUCCESS;
    status = status == CL_SUCCESS ? choose_host_side(&map->mapping) : status;
    status = status == CL_SUCCESS ? put_map(mapping->device.mem, map) : status;
    *mapping = map->mapping;
    if (status != CL_SUCCESS)
        free_maps(map);
    return status;
}

cl_int map_enqueue(struct queue *queue, cl_command_type type, struct order order, bool blocks, cl_map_flags flags,
                   struct box box, const size_t region[3], void **result)
{
    struct mem *mem = box.mem;
    struct mapping mapping = {.device = box, .region = {region[0], region[1], region[2]}, .flags = flags};
    TRY(add_map(&mapping));
    object_hold(mem);
    struct work keep = {.size = sizeof keep, .uses = {mem}};
    cl_int status = recorded_is_on ? recorded_enqueue_map(queue, type, order, blocks, &mapping)
                    : copy_of(&mapping) && flags != CL_MAP_WRITE_INVALIDATE_REGION
                        ? box_enqueue_copy(queue, type, order, blocks, mapping.host, box, region)
                        : command_enqueue(queue, type, order, blocks, &keep);
    if (status == CL_SUCCESS)
        *result = mapping.host.start;
    else
        free_maps(take_map(mem, mapping.host.start));
    object_drop(mem);
    return status;
}

cl_int mock_clEnqueueUnmapMemObject(struct queue *queue, struct mem *mem, void *address, struct order order)
{
    const cl_command_type type = CL_COMMAND_UNMAP_MEM_OBJECT;
    if (mem->type == CL_MEM_OBJECT_PIPE)
        return reject(CL_INVALID_MEM_OBJECT, "a pipe cannot be mapped");
    TRY(object_check_context(queue, mem));
    struct live_map *map = take_map(mem, address);
    if (!map)
        return reject(CL_INVALID_VALUE, "mapped_ptr is not an address at which this object is mapped");
    const struct mapping *mapping = &map->mapping;
    /* Commands before the unmap may still use the copy as the host's memory. */
    struct work keep = {.size = sizeof keep, .uses = {mem, copy_of(mapping)}};
    object_hold(mem);
    cl_int status = recorded_is_on ? recorded_enqueue_unmap(queue, type, order, mapping)
                    : copy_of(mapping) && mapping->flags != CL_MAP_READ
                        ? box_enqueue_copy(queue, type, order, false, mapping->device, mapping->host, mapping->region)
                        : command_enqueue(queue, type, order, false, &keep);
    if (status == CL_SUCCESS || put_map(mem, map) != CL_SUCCESS)
        free_maps(map);
    object_drop(mem);
    return status;
}
