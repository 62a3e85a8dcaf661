/* A player's own ways into device memory, on a queue of its own in each context. */
#include "replay/player.h"

enum { PIECE_BYTES = 16 << 20, LONGEST_PATTERN = 128 };

struct access {
    struct stage *stage;
    const cl_icd_dispatch *cl;
    cl_context context;
    cl_command_queue queue;
    struct entity *root;
    void *handle;
};

static void keep(void *queue)
{
    (void)queue;
}

static cl_int open_access(struct player *player, struct entity *root, struct access *access)
{
    struct attachment *queue = &root->context->attachments[player->index];
    struct stage *stage = player_stage(player, root);
    *access = (struct access){stage,
                              &stage->table.cl,
                              word_pointer(root->context->values[player->index]),
                              queue->data,
                              root,
                              word_pointer(root->values[player->index])};
    cl_device_id devices[256];
    cl_int status = CL_SUCCESS;
    if (!access->queue &&
        !(status = access->cl->clGetContextInfo(access->context, CL_CONTEXT_DEVICES, sizeof devices, devices, NULL)))
        access->queue = access->cl->clCreateCommandQueue(access->context, devices[0], 0, &status);
    *queue = (struct attachment){access->queue, keep};
    return status;
}

void player_leave(struct player *player, struct entity *context)
{
    cl_command_queue queue = g_steal_pointer(&context->attachments[player->index].data);
    if (queue)
        player_stage(player, context)->table.cl.clReleaseCommandQueue(queue);
}

static cl_int call_found(const struct access *access, enum api_function_id id, const uint64_t *args)
{
    void *address = stage_find(access->stage, &(const struct api_function *){&api_functions[id]});
    return address ? (cl_int)api_invokers[id](address, args) : CL_INVALID_OPERATION;
}

static cl_int move_shared(const struct access *access, uint64_t offset, size_t bytes, void *host, bool writes)
{
    uint64_t ends[] = {(uintptr_t)host, (uintptr_t)access->handle + offset};
    return call_found(access, access->root->memory->is_usm ? API_clEnqueueMemcpyINTEL : API_clEnqueueSVMMemcpy,
                      (uint64_t[8]){(uintptr_t)access->queue, CL_TRUE, ends[writes], ends[!writes], bytes});
}

static cl_int move_buffer(const struct access *access, cl_mem buffer, uint64_t offset, size_t bytes, void *host,
                          bool writes)
{
    const cl_icd_dispatch *cl = access->cl;
    return writes ? cl->clEnqueueWriteBuffer(access->queue, buffer, CL_TRUE, offset, bytes, host, 0, NULL, NULL)
                  : cl->clEnqueueReadBuffer(access->queue, buffer, CL_TRUE, offset, bytes, host, 0, NULL, NULL);
}

/* Whole rows of one slice; or for a buffer, just the bytes. */
struct rows {
    size_t origin[3], region[3];
    uint64_t offset, bytes;
};

static struct rows rows_around(const struct memory *memory, uint64_t offset, size_t bytes)
{
    if (memory->image.type == CL_MEM_OBJECT_BUFFER)
        return (struct rows){.offset = offset, .bytes = bytes};
    const uint64_t *whole = memory->layout.region;
    uint64_t first = offset / whole[0];
    uint64_t count = word_min((offset + bytes - 1) / whole[0] + 1 - first, whole[1] - first % whole[1]);
    return (struct rows){{0, first % whole[1], first / whole[1]},
                         {whole[0] / memory->image.element_bytes, count, 1},
                         first * whole[0],
                         count * whole[0]};
}

static cl_int copy_rows(const struct access *access, cl_mem between, const struct rows *rows, bool back)
{
    const cl_icd_dispatch *cl = access->cl;
    cl_command_queue queue = access->queue;
    cl_mem own = access->handle;
    if (access->root->memory->image.type == CL_MEM_OBJECT_BUFFER)
        return back ? cl->clEnqueueCopyBuffer(queue, between, own, 0, rows->offset, rows->bytes, 0, NULL, NULL)
                    : cl->clEnqueueCopyBuffer(queue, own, between, rows->offset, 0, rows->bytes, 0, NULL, NULL);
    return back ? cl->clEnqueueCopyBufferToImage(queue, between, own, 0, rows->origin, rows->region, 0, NULL, NULL)
                : cl->clEnqueueCopyImageToBuffer(queue, own, between, rows->origin, rows->region, 0, 0, NULL, NULL);
}

/* Through a buffer between, which works whatever the object's flags forbid the host. */
static cl_int move_indirectly(const struct access *access, uint64_t offset, size_t bytes, uint8_t *host, bool writes)
{
    cl_int status = CL_SUCCESS;
    while (bytes > 0 && status == CL_SUCCESS) {
        struct rows rows = rows_around(access->root->memory, offset, bytes);
        size_t part = word_min(bytes, rows.offset + rows.bytes - offset);
        cl_mem between = access->cl->clCreateBuffer(access->context, 0, rows.bytes, NULL, &status);
        if (!between)
            break;
        if (!writes || part < rows.bytes)
            status = copy_rows(access, between, &rows, false);
        status = status ? status : move_buffer(access, between, offset - rows.offset, part, host, writes);
        status = status || !writes ? status : copy_rows(access, between, &rows, true);
        status = status ? status : access->cl->clFinish(access->queue);
        access->cl->clReleaseMemObject(between);
        offset += part, host += part, bytes -= part;
    }
    return status;
}

static cl_int move(const struct access *access, uint64_t offset, size_t bytes, void *host, bool writes)
{
    const struct memory *memory = access->root->memory;
    if (access->root->kind == ENTITY_ALLOCATION)
        return move_shared(access, offset, bytes, host, writes);
    if (memory->image.type != CL_MEM_OBJECT_BUFFER ||
        memory->flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY))
        return move_indirectly(access, offset, bytes, host, writes);
    cl_int status = move_buffer(access, access->handle, offset, bytes, host, writes);
    return status ? status : access->cl->clFinish(access->queue); /* a write may return before it has arrived */
}

static bool check(cl_int status, const char *verb, const struct entity *root, struct problem *problem)
{
    return status == CL_SUCCESS ||
           problem_set(problem, "to %s " ENTITY_FORMAT " gives %s", verb, ENTITY_NAME(root), API_NAME(STATUS, status));
}

bool player_read(struct player *player, struct entity *root, uint64_t offset, size_t bytes, void *to,
                 struct problem *problem)
{
    struct access access;
    cl_int status = open_access(player, root, &access);
    return check(status ? status : move(&access, offset, bytes, to, false), "read", root, problem);
}

bool player_write(struct player *player, struct entity *root, uint64_t offset, size_t bytes, const void *from,
                  struct problem *problem)
{
    struct access access;
    cl_int status = open_access(player, root, &access);
    return check(status ? status : move(&access, offset, bytes, (void *)from, true), "write", root, problem);
}

static cl_int fill_by_command(const struct access *access, uint8_t byte)
{
    const struct entity *root = access->root;
    uint8_t pattern[LONGEST_PATTERN];
    uint64_t at = (uintptr_t)access->handle;
    uint64_t divides = root->bytes | (root->kind == ENTITY_ALLOCATION ? at : 0) | sizeof pattern;
    uint64_t args[9] = {(uintptr_t)access->queue, at, (uintptr_t)memset(pattern, byte, sizeof pattern),
                        divides & -divides};
    args[root->kind == ENTITY_ALLOCATION ? 4 : 5] = root->bytes;
    cl_int status = call_found(access,
                               root->kind != ENTITY_ALLOCATION ? API_clEnqueueFillBuffer
                               : root->memory->is_usm          ? API_clEnqueueMemFillINTEL
                                                               : API_clEnqueueSVMMemFill,
                               args);
    return status ? status : access->cl->clFinish(access->queue);
}

static cl_int fill_by_writes(const struct access *access, uint8_t byte)
{
    uint64_t total = access->root->bytes;
    size_t piece = word_min(total, PIECE_BYTES);
    uint8_t *bytes = memset(g_malloc(piece), byte, piece);
    cl_int status = CL_SUCCESS;
    for (uint64_t offset = 0; offset < total && status == CL_SUCCESS; offset += piece)
        status = move(access, offset, word_min(piece, total - offset), bytes, true);
    g_free(bytes);
    return status;
}

bool player_fill(struct player *player, struct entity *root, struct problem *problem)
{
    struct access access;
    cl_int status = open_access(player, root, &access);
    bool has_command = root->memory->image.type == CL_MEM_OBJECT_BUFFER && access.cl->clEnqueueFillBuffer;
    if (status == CL_SUCCESS)
        status = (has_command ? fill_by_command : fill_by_writes)(&access, player->pattern);
    return check(status, "fill the new", root, problem);
}
