#include "mock/svm.h"

#include "mock/arena.h"
#include "mock/pattern.h"
#include "mock/recorded/recorded.h"

#include <search.h>
#include <stdlib.h>

enum { LARGEST_ALIGNMENT = 4096 };

struct allocation {
    uint8_t *start;
    size_t bytes, block_bytes;
    struct device *payer;
};

/* Equal if they overlap. */
static int compare(const void *a_data, const void *b_data)
{
    const struct allocation *a = a_data;
    const struct allocation *b = b_data;
    return ((uintptr_t)a->start >= (uintptr_t)b->start + b->bytes) -
           ((uintptr_t)a->start + a->bytes <= (uintptr_t)b->start);
}

static struct allocation *find(const struct context *context, const void *address)
{
    struct allocation **node =
        tfind(&(struct allocation){.start = (uint8_t *)address, .bytes = 1}, &context->svm_allocations, compare);
    return node ? *node : NULL;
}

size_t svm_bytes_from(const struct context *context, const void *address)
{
    const struct allocation *allocation = find(context, address);
    return allocation ? (size_t)(allocation->start + allocation->bytes - (const uint8_t *)address) : 0;
}

static void destroy(void *data)
{
    struct allocation *allocation = data;
    if (allocation->payer)
        allocation->payer->used_bytes -= allocation->bytes;
    recorded_remove_svm(allocation->start);
    arena_free(allocation->start, allocation->block_bytes);
    free(allocation);
}

void svm_free_all(struct context *context)
{
    tdestroy(context->svm_allocations, destroy);
}

static cl_int check_support(cl_device_svm_capabilities capabilities)
{
    return capabilities ? CL_SUCCESS : reject(CL_INVALID_OPERATION, "this device has no shared virtual memory");
}

static bool can_reach(const struct context *context, cl_device_svm_capabilities capabilities, const void *address)
{
    /* Just past the end is a valid pointer too. */
    return !address || capabilities & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM || find(context, address) ||
           find(context, (const uint8_t *)address - 1);
}

cl_int svm_check_pointer(const struct context *context, const void *address, cl_int status)
{
    cl_device_svm_capabilities capabilities = context_any(context, CL_DEVICE_SVM_CAPABILITIES);
    TRY(check_support(capabilities));
    if (!can_reach(context, capabilities, address))
        return reject(status, "the address is in none of this context's SVM allocations");
    return CL_SUCCESS;
}

cl_int svm_check_argument(const struct context *context, const struct device *device, const void *address)
{
    cl_device_svm_capabilities capabilities = device_number(device, CL_DEVICE_SVM_CAPABILITIES);
    TRY(check_support(capabilities));
    return can_reach(context, capabilities, address)
               ? CL_SUCCESS
               : reject(CL_INVALID_OPERATION, "an argument is in no SVM allocation, and this device has no system SVM");
}

static cl_int check_flags(const struct context *context, cl_svm_mem_flags flags)
{
    cl_device_svm_capabilities capabilities = context_any(context, CL_DEVICE_SVM_CAPABILITIES);
    cl_svm_mem_flags fine = flags & (CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
    TRY(check_support(capabilities));
    if ((flags ^ fine) & ~(cl_svm_mem_flags)MEM_ACCESS_FLAGS || fine == CL_MEM_SVM_ATOMICS)
        return reject(CL_INVALID_VALUE, "0x%lX are not valid SVM flags", flags);
    if ((fine && !(capabilities & CL_DEVICE_SVM_FINE_GRAIN_BUFFER)) ||
        (fine & CL_MEM_SVM_ATOMICS && !(capabilities & CL_DEVICE_SVM_ATOMICS)))
        return reject(CL_INVALID_VALUE, "this device has no fine-grain SVM%s",
                      fine & CL_MEM_SVM_ATOMICS ? " with atomics" : "");
    return mem_check_flags(context, flags ^ fine, NULL);
}

cl_int mock_clSVMAlloc(struct context *context, cl_svm_mem_flags flags, size_t size, cl_uint alignment, void **result)
{
    TRY(check_flags(context, flags));
    TRY(mem_check_size(context, size, CL_INVALID_BUFFER_SIZE));
    /* Unlike a buffer, it must suit all of them. */
    for (size_t i = 0; i < context->device_count; i++)
        if (size > context->devices[i]->limits.largest_allocation)
            return reject(CL_INVALID_BUFFER_SIZE, "%zu bytes are over device %zu's largest allocation of %zu", size, i,
                          context->devices[i]->limits.largest_allocation);
    if (alignment & (alignment - 1) || alignment > LARGEST_ALIGNMENT)
        return reject(CL_INVALID_VALUE, "an alignment of %u is not a power of two up to %d", alignment,
                      LARGEST_ALIGNMENT);
    struct allocation *allocation = malloc(sizeof *allocation);
    if (!allocation)
        return reject_memory();
    *allocation = (struct allocation){.bytes = size, .block_bytes = word_max(size, alignment)};
    cl_int status = context_charge(context, size, &allocation->payer);
    if (status == CL_SUCCESS && (!(allocation->start = arena_allocate(allocation->block_bytes)) ||
                                 !tsearch(allocation, &context->svm_allocations, compare)))
        status = reject_memory();
    if (status == CL_SUCCESS && mock_settings.strict)
        pattern_expose(NULL, allocation->start, size);
    if (status == CL_SUCCESS && recorded_is_on)
        recorded_add_svm(allocation->start, size, flags & CL_MEM_SVM_FINE_GRAIN_BUFFER);
    if (status == CL_SUCCESS)
        *result = allocation->start;
    else
        destroy(allocation);
    return status;
}

cl_int mock_clSVMFree(struct context *context, void *address)
{
    struct allocation *allocation = find(context, address);
    if (!address)
        return CL_SUCCESS;
    if (!allocation || allocation->start != address)
        return reject(CL_INVALID_VALUE, "the address is not the start of one of this context's SVM allocations");
    tdelete(allocation, &context->svm_allocations, compare);
    destroy(allocation);
    return CL_SUCCESS;
}

static cl_int check_queue(const struct queue *queue)
{
    return check_support(device_number(queue->device, CL_DEVICE_SVM_CAPABILITIES));
}

struct freeing {
    struct work work;
    struct queue *queue;
    svm_free_callback_fn function;
    void *user_data;
    void **addresses;
    cl_uint count;
};

static cl_int run_freeing(struct work *work)
{
    const struct freeing *freeing = (const struct freeing *)work;
    if (freeing->function) {
        struct mock_call call;
        mock_unlock(&call);
        freeing->function(object_handle(freeing->queue), freeing->count, freeing->addresses, freeing->user_data);
        mock_relock(&call);
    }
    for (size_t i = 0; !freeing->function && i < freeing->count; i++)
        mock_clSVMFree(freeing->queue->object.context, freeing->addresses[i]);
    return CL_SUCCESS;
}

static void finish_freeing(struct work *work)
{
    free(((struct freeing *)work)->addresses);
}

cl_int mock_clEnqueueSVMFree(struct queue *queue, cl_uint count, void **addresses, svm_free_callback_fn function,
                             void *user_data, struct order order)
{
    TRY(check_queue(queue));
    if ((count == 0) != (addresses == NULL))
        return reject(CL_INVALID_VALUE, "svm_pointers is %sNULL, but their number is %u", addresses ? "not " : "",
                      count);
    struct freeing freeing = {{.size = sizeof freeing, .run = run_freeing, .finish = finish_freeing},
                              queue,
                              function,
                              user_data,
                              calloc(count + 1UL, sizeof *addresses),
                              count};
    if (!freeing.addresses)
        return reject_memory();
    if (count)
        memcpy(freeing.addresses, addresses, count * sizeof *addresses);
    return command_enqueue(queue, CL_COMMAND_SVM_FREE, order, false, &freeing.work);
}

/* With `may_be_host`, an address in no allocation is the host's. */
static cl_int check_range(const struct queue *queue, const void *address, size_t size, bool may_be_host)
{
    TRY(check_queue(queue));
    if (!address)
        return reject(CL_INVALID_VALUE, "a pointer is NULL");
    size_t room = svm_bytes_from(queue->object.context, address);
    if (room && size > room)
        return reject(CL_INVALID_VALUE, "%zu bytes overrun the SVM allocation, which ends after %zu", size, room);
    if (room || may_be_host)
        return CL_SUCCESS;
    if (size && find(queue->object.context, (const uint8_t *)address - 1))
        return reject(CL_INVALID_VALUE, "the %zu bytes start at the end of an SVM allocation", size);
    return svm_check_pointer(queue->object.context, address, CL_INVALID_VALUE);
}

cl_int mock_clEnqueueSVMMemcpy(struct queue *queue, cl_bool blocks, void *destination, const void *source, size_t size,
                               struct order order)
{
    TRY(check_range(queue, destination, size, true));
    TRY(check_range(queue, source, size, true));
    struct box to = {.start = destination};
    struct box from = {.start = (uint8_t *)source};
    size_t region[3] = {size, 1, 1};
    if (box_overlaps(to, from, region))
        return reject(CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
    return box_enqueue_copy(queue, CL_COMMAND_SVM_MEMCPY, order, blocks, to, from, region);
}

cl_int mock_clEnqueueSVMMemFill(struct queue *queue, void *address, const void *pattern, size_t pattern_bytes,
                                size_t size, struct order order)
{
    TRY(check_range(queue, address, size, false));
    TRY(box_check_pattern(pattern, pattern_bytes, (uintptr_t)address, size));
    return box_enqueue_fill(queue, CL_COMMAND_SVM_MEMFILL, order, (struct box){.start = address},
                            (size_t[]){size, 1, 1}, pattern, pattern_bytes);
}

cl_int mock_clEnqueueSVMMap(struct queue *queue, cl_bool blocks, cl_map_flags flags, void *address, size_t size,
                            struct order order)
{
    TRY(check_range(queue, address, size, false));
    if (size == 0)
        return reject(CL_INVALID_VALUE, "the size is 0");
    TRY(mem_check_map_flags(queue, flags));
    if (!recorded_is_on)
        return command_enqueue(queue, CL_COMMAND_SVM_MAP, order, blocks, NO_WORK);
    struct box box = {.start = address};
    struct mapping mapping = {box, box, {size, 1, 1}, flags};
    return recorded_enqueue_map(queue, CL_COMMAND_SVM_MAP, order, blocks, &mapping);
}

cl_int mock_clEnqueueSVMUnmap(struct queue *queue, void *address, struct order order)
{
    TRY(check_range(queue, address, 0, false));
    if (!recorded_is_on)
        return command_enqueue(queue, CL_COMMAND_SVM_UNMAP, order, false, NO_WORK);
    struct mapping mapping = {.device.start = address, .host.start = address};
    return recorded_enqueue_unmap(queue, CL_COMMAND_SVM_UNMAP, order, &mapping);
}

cl_int mock_clEnqueueSVMMigrateMem(struct queue *queue, cl_uint count, const void **addresses, const size_t *sizes,
                                   cl_mem_migration_flags flags, struct order order)
{
    TRY(check_queue(queue));
    if (count == 0 || !addresses)
        return reject(CL_INVALID_VALUE, "no pointer is given");
    TRY(mem_check_migration(flags));
    for (size_t i = 0; i < count; i++)
        TRY(check_range(queue, addresses[i], sizes ? sizes[i] : 0, false));
    cl_command_type type =
        object_has_version(queue, OPENCL(3, 0)) ? CL_COMMAND_SVM_MIGRATE_MEM : CL_COMMAND_MIGRATE_MEM_OBJECTS;
    return command_enqueue(queue, type, order, false, NO_WORK);
}
