#include "mock/mem.h"

#include "mock/arena.h"
#include "mock/image.h"
#include "mock/map.h"
#include "mock/pattern.h"
#include "mock/recorded/recorded.h"
#include "mock/svm.h"

static bool has_several(cl_bitfield bits)
{
    return bits & (bits - 1);
}

static cl_int check_bits(const void *object, cl_mem_flags flags)
{
    if (flags & ~(cl_mem_flags)(MEM_ACCESS_FLAGS | MEM_POINTER_FLAGS |
                                (object_has_version(object, OPENCL(1, 2)) ? MEM_HOST_FLAGS : 0)))
        return reject(CL_INVALID_VALUE, "0x%lX has bits that are no memory flags of this OpenCL version", flags);
    if (has_several(flags & MEM_ACCESS_FLAGS) || has_several(flags & MEM_HOST_FLAGS) ||
        (flags & CL_MEM_USE_HOST_PTR && has_several(flags & MEM_POINTER_FLAGS)))
        return reject(CL_INVALID_VALUE, "0x%lX has memory flags that exclude each other", flags);
    return CL_SUCCESS;
}

cl_int mem_check_flags(const struct context *context, cl_mem_flags flags, const void *host_ptr)
{
    TRY(check_bits(context, flags));
    if (!host_ptr != !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)))
        return reject(CL_INVALID_HOST_PTR, host_ptr ? "there is a host_ptr, but no flag says to use or copy it"
                                                    : "a flag says to use or copy host_ptr, which is NULL");
    return CL_SUCCESS;
}

cl_int mem_inherit_flags(const struct mem *parent, cl_mem_flags *flags)
{
    TRY(check_bits(parent, *flags));
    cl_mem_flags access = *flags & MEM_ACCESS_FLAGS;
    cl_mem_flags host = *flags & MEM_HOST_FLAGS;
    if (*flags & MEM_POINTER_FLAGS)
        return reject(CL_INVALID_VALUE, "flags about a host pointer are inherited, and cannot be given");
    if (access && parent->flags & (CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY) && !(parent->flags & access))
        return reject(CL_INVALID_VALUE, "it would give kernels access that its parent does not");
    if (host && host != CL_MEM_HOST_NO_ACCESS && parent->flags & MEM_HOST_FLAGS && !(parent->flags & host))
        return reject(CL_INVALID_VALUE, "it would give the host access that its parent does not");
    *flags |= parent->flags & (MEM_POINTER_FLAGS | (access ? 0 : MEM_ACCESS_FLAGS) | (host ? 0 : MEM_HOST_FLAGS));
    return CL_SUCCESS;
}

cl_int mem_check_properties(const cl_mem_properties *properties)
{
    struct properties none;
    return properties_read(&none, properties, (const uint64_t[]){0}, CL_INVALID_PROPERTY);
}

static cl_int reject_size(uint64_t most, size_t size, cl_int status)
{
    return reject(status, "%zu bytes are over this device's largest allocation of %lu", size, most);
}

cl_int mem_check_size(const struct context *context, size_t size, cl_int status)
{
    uint64_t most = context_most(context, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    if (size == 0)
        return reject(status, "the size is 0");
    return size > most ? reject_size(most, size, status) : CL_SUCCESS;
}

cl_int mem_check_range(const struct mem *buffer, size_t offset, size_t size)
{
    if (offset > buffer->size || size > buffer->size - offset)
        return reject(CL_INVALID_VALUE, "%zu bytes at %zu overrun a buffer of %zu", size, offset, buffer->size);
    return CL_SUCCESS;
}

static void destroy(void *data)
{
    struct mem *mem = data;
    if (mem->payer)
        mem->payer->used_bytes -= mem->size;
    if (!mem->parent && !(mem->flags & CL_MEM_USE_HOST_PTR))
        arena_free(mem->bytes, mem->size);
    arena_free(mem->shadow, mem->size);
    if (mem->pattern)
        pattern_end(mem);
    if (mem->store)
        store_free(mem->store);
    map_forget_all(mem);
    object_drop(mem->parent);
}

static struct mem *make(const struct object *parent, cl_mem_object_type type, cl_mem_flags flags, size_t size)
{
    enum api_type_id kind = type == CL_MEM_OBJECT_BUFFER ? API_TYPE_BUFFER
                            : type == CL_MEM_OBJECT_PIPE ? API_TYPE_PIPE
                                                         : API_TYPE_IMAGE;
    struct mem *mem = object_new(sizeof *mem, kind, parent, destroy);
    if (mem) {
        mem->type = type;
        mem->flags = flags;
        mem->size = size;
    }
    return mem;
}

static cl_int allocate(struct mem *mem)
{
    return (mem->bytes = arena_allocate(mem->size))
               ? CL_SUCCESS
               : reject(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the host gives no address space for %zu bytes", mem->size);
}

static cl_int hand_over(struct mem *made, cl_int status, struct mem **mem)
{
    if (status == CL_SUCCESS)
        *mem = made;
    else
        object_drop(made);
    return status;
}

cl_int mem_new(struct context *context, cl_mem_object_type type, cl_mem_flags flags, size_t size, void *host_ptr,
               struct mem **mem)
{
    struct mem *made = make(&context->object, type, flags, size);
    if (!made)
        return reject_memory();
    bool uses_host = flags & CL_MEM_USE_HOST_PTR;
    cl_int status =
        uses_host && svm_bytes_from(context, host_ptr) ? CL_SUCCESS : context_charge(context, size, &made->payer);
    if (uses_host)
        made->bytes = host_ptr;
    else if (status == CL_SUCCESS)
        status = allocate(made);
    if (status == CL_SUCCESS && mock_settings.strict && !host_ptr && !pattern_begin(made))
        status = reject_memory();
    if (status == CL_SUCCESS && UNLIKELY(recorded_is_on) && !host_ptr)
        recorded_add_mem(made);
    return hand_over(made, status, mem);
}

cl_int mem_new_hidden(struct context *context, size_t size, struct mem **mem)
{
    struct mem *made = make(&context->object, CL_MEM_OBJECT_BUFFER, CL_MEM_READ_WRITE, size);
    return made ? hand_over(made, allocate(made), mem) : reject_memory();
}

cl_int mem_new_part(struct mem *parent, cl_mem_object_type type, cl_mem_flags flags, size_t offset, size_t size,
                    struct mem **mem)
{
    size_t depth = 1;
    for (const struct mem *each = parent->parent; each; each = each->parent)
        depth++;
    TRY(mock_check_depth(depth));
    *mem = make(&parent->object, type, flags, size);
    if (!*mem)
        return reject_memory();
    (*mem)->parent = object_hold(parent);
    (*mem)->offset = offset;
    (*mem)->bytes = parent->bytes + offset;
    return CL_SUCCESS;
}

cl_int mem_check_use(const struct queue *queue, const struct mem *mem)
{
    TRY(object_check_context(queue, mem));
    size_t alignment = queue->device->limits.alignment;
    if (mem->offset && mem->offset % alignment)
        return reject(CL_MISALIGNED_SUB_BUFFER_OFFSET,
                      "the sub-buffer's origin %zu is no multiple of this device's %zu bytes", mem->offset, alignment);
    /* An object is made if any of the context's devices can have it. */
    if (UNLIKELY(mem->size > queue->device->limits.largest_allocation))
        return reject_size(queue->device->limits.largest_allocation, mem->size, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    return mem->object.type == API_TYPE_IMAGE && queue->object.context->device_count > 1
               ? image_check_device(queue->device, mem)
               : CL_SUCCESS;
}

cl_int mem_check_host_access(const struct mem *mem, cl_map_flags flags)
{
    if (flags & CL_MAP_READ && mem->flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS))
        return reject(CL_INVALID_OPERATION, "the object's flags do not let the host read it");
    if (flags & ~(cl_map_flags)CL_MAP_READ && mem->flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS))
        return reject(CL_INVALID_OPERATION, "the object's flags do not let the host write it");
    return CL_SUCCESS;
}

cl_int mem_check_map_flags(const struct queue *queue, cl_map_flags flags)
{
    bool invalidates = flags == CL_MAP_WRITE_INVALIDATE_REGION && object_has_version(queue, OPENCL(1, 2));
    if (!invalidates && flags & ~(cl_map_flags)(CL_MAP_READ | CL_MAP_WRITE))
        return reject(CL_INVALID_VALUE, "0x%lX are not valid map flags", flags);
    return CL_SUCCESS;
}

cl_int mem_check_migration(cl_mem_migration_flags flags)
{
    if (flags & ~(cl_mem_migration_flags)(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED))
        return reject(CL_INVALID_VALUE, "0x%lX are not valid migration flags", flags);
    return CL_SUCCESS;
}

cl_int mock_clEnqueueMigrateMemObjects(struct queue *queue, cl_uint count, const cl_mem *list,
                                       cl_mem_migration_flags flags, struct order order)
{
    if (count == 0 || !list)
        return reject(CL_INVALID_VALUE, "no memory object is given");
    TRY(mem_check_migration(flags));
    for (size_t i = 0; i < count; i++) {
        cl_int status = CL_SUCCESS;
        const struct mem *mem = object_cast(list[i], API_TYPE_MEM, "a memory object in the list", &status);
        TRY(mem ? object_check_context(queue, mem) : status);
    }
    return command_enqueue(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, order, false, NO_WORK);
}

cl_int mock_clRetainMemObject(struct mem *mem)
{
    return object_retain(mem);
}

cl_int mock_clReleaseMemObject(struct mem *mem)
{
    return object_release(mem);
}

cl_int mock_clSetMemObjectDestructorCallback(struct mem *mem, mem_destructor_fn notify, void *user_data)
{
    return object_add_destructor(mem, notify, user_data);
}

static cl_int answer(const struct mem *mem, cl_mem_info name, struct info_query query)
{
    void *host_ptr = mem->flags & CL_MEM_USE_HOST_PTR ? mem->bytes : NULL;
    switch (name) {
    case CL_MEM_TYPE:
        return REPLY(query, cl_mem_object_type, mem->type);
    case CL_MEM_FLAGS:
        return REPLY(query, cl_mem_flags, mem->flags);
    case CL_MEM_SIZE:
        return REPLY(query, size_t, mem->size);
    case CL_MEM_HOST_PTR:
        return REPLY(query, void *, host_ptr);
    case CL_MEM_MAP_COUNT:
        return REPLY(query, cl_uint, (cl_uint)mem->map_count);
    case CL_MEM_REFERENCE_COUNT:
        return REPLY(query, cl_uint, mem->object.references);
    case CL_MEM_CONTEXT:
        return REPLY(query, void *, object_handle(mem->object.context));
    case CL_MEM_ASSOCIATED_MEMOBJECT:
        return object_has_version(mem, OPENCL(1, 1)) ? REPLY(query, void *, object_handle(mem->parent)) : UNKNOWN_QUERY;
    case CL_MEM_OFFSET:
        return object_has_version(mem, OPENCL(1, 1)) ? REPLY(query, size_t, mem->offset) : UNKNOWN_QUERY;
    case CL_MEM_USES_SVM_POINTER:
        return object_has_version(mem, OPENCL(2, 0)) ? REPLY(query, cl_bool,
                                                             mem->type == CL_MEM_OBJECT_BUFFER && host_ptr &&
                                                                 svm_bytes_from(mem->object.context, host_ptr))
                                                     : UNKNOWN_QUERY;
    case CL_MEM_PROPERTIES:
        return object_has_version(mem, OPENCL(3, 0))
                   ? info_reply(query, &(cl_mem_properties){0}, mem->has_properties * sizeof(cl_mem_properties))
                   : UNKNOWN_QUERY;
    default:
        return UNKNOWN_QUERY;
    }
}

cl_int mock_clGetMemObjectInfo(struct mem *mem, cl_mem_info name, struct info_query query)
{
    return mock_finish_query(answer(mem, name, query), name, query);
}
