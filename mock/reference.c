#include "mock/reference.h"

#include "base/files.h"
#include "mock/arena.h"
#include "mock/box.h"
#include "mock/helper.h"
#include "mock/image.h"
#include "mock/misuse.h"
#include "mock/sampler.h"
#include "mock/svm.h"

#include <stdlib.h>
#include <unistd.h>

static struct helper runner = {.name = "cltap-runner", .lock = PTHREAD_MUTEX_INITIALIZER, .share = &arena.file};

struct use {
    struct mem *mem; /* held */
    bool writes;
};

struct launch {
    struct work work;
    struct kernel *kernel; /* held, which keeps the binary */
    const struct binary *binary;
    struct blob request;
    struct blob uses;
};

void reference_forget(void)
{
    helper_forget(&runner);
}

/* The mock could do it if something ran the kernel, so the user must hear of it whatever the program does. */
static cl_int give_up(const struct kernel *kernel, const char *cause)
{
    char *text =
        path_format("the mock cannot run the kernel '%s': %s. Give it a stub (--stubs LIB) or recorded results "
                    "(--kernels TRACE), or to test the host code without it, use --kernels skip "
                    "(CLTAP_KERNELS=skip)",
                    kernel->signature->name, cause);
    misuse_tell_lack(text ? text : cause);
    free(text);
    return reject(CL_OUT_OF_RESOURCES, "cannot run the kernel '%s': %.400s", kernel->signature->name, cause);
}

/* The runner sees only the arena, so the host's own memory is copied in and out. */
static void copy_shadows(const struct launch *launch, bool back)
{
    const struct use *uses = (const struct use *)launch->uses.bytes;
    for (size_t i = 0; i < launch->uses.size / sizeof *uses; i++) {
        const struct mem *mem = uses[i].mem;
        const struct mem *root = mem_root(uses[i].mem);
        if (arena_contains(mem->bytes) || (back && !uses[i].writes))
            continue;
        uint8_t *shadow = root->shadow + (mem->bytes - root->bytes);
        /* A buffer that the kernel has left alone may be in pages that cannot be written. */
        if (back && mem->type == CL_MEM_OBJECT_BUFFER && memcmp(mem->bytes, shadow, mem->size) == 0)
            continue;
        struct box own = {mem->bytes, {mem->image.pitch[0], mem->image.pitch[1]}, NULL};
        struct box other = {shadow, {own.pitch[0], own.pitch[1]}, NULL};
        const size_t *extent = mem->image.extent;
        size_t region[3] = {extent[0] ? extent[0] * mem->image.pixel_bytes : mem->size, word_max(extent[1], 1),
                            word_max(extent[2], 1)};
        box_copy(back ? own : other, back ? other : own, region);
    }
}

static bool ask_runner(struct launch *launch, struct blob *reply, struct problem *problem)
{
    copy_shadows(launch, false);
    if (!helper_ask(&runner, &launch->request, reply, problem))
        return false;
    if (reply->size > 0 && reply->bytes[0] == LAUNCH_NEEDS_BINARY) {
        blob_add(&launch->request, launch->binary->bytes.bytes, launch->binary->bytes.size);
        if (!helper_ask(&runner, &launch->request, reply, problem))
            return false;
    }
    struct cursor rest = blob_cursor(reply);
    if (cursor_varint(&rest) != LAUNCH_DONE)
        return problem_set(problem, "%s", unpack_text(&rest));
    copy_shadows(launch, true);
    struct cursor printed = unpack_span(&rest);
    file_write_all(STDOUT_FILENO, printed.at, cursor_size(printed));
    return true;
}

static cl_int run(struct work *work)
{
    struct launch *launch = (struct launch *)work;
    struct blob reply = {0};
    struct problem problem;
    struct mock_call call;
    mock_unlock(&call);
    pthread_mutex_lock(&runner.lock);
    bool has_run = ask_runner(launch, &reply, &problem);
    pthread_mutex_unlock(&runner.lock);
    mock_relock(&call);
    blob_free(&reply);
    return has_run ? CL_SUCCESS : give_up(launch->kernel, problem.text);
}

static void finish(struct work *work)
{
    struct launch *launch = (struct launch *)work;
    const struct use *uses = (const struct use *)launch->uses.bytes;
    for (size_t i = 0; i < launch->uses.size / sizeof *uses; i++)
        object_drop(uses[i].mem);
    blob_free(&launch->uses);
    blob_free(&launch->request);
    object_drop(launch->kernel);
}

static cl_int describe_memory(struct launch *launch, const struct param *param, struct mem *mem,
                              struct launch_argument *described)
{
    struct mem *root = mem_root(mem);
    bool needs_shadow = !arena_contains(root->bytes);
    if (needs_shadow && !arena_contains(root->shadow) && !(root->shadow = arena_allocate(root->size)))
        return reject(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the host gives no address space for %zu bytes", root->size);
    bool only_reads = mem->flags & CL_MEM_READ_ONLY || param->address == CL_KERNEL_ARG_ADDRESS_CONSTANT ||
                      param->access == CL_KERNEL_ARG_ACCESS_READ_ONLY;
    blob_add(&launch->uses, &(struct use){mem, !only_reads}, sizeof(struct use));
    if (launch->uses.failed)
        return reject_memory();
    object_hold(mem);
    described->offset =
        (uint64_t)((needs_shadow ? root->shadow + (mem->bytes - root->bytes) : mem->bytes) - arena.start);
    described->size = mem->size;
    if (param->kind == PARAM_IMAGE) {
        described->format = mem->image.format;
        described->image = image_describe(mem);
    }
    return CL_SUCCESS;
}

static cl_int describe_svm(const struct kernel *kernel, const uint8_t *address, struct launch_argument *described)
{
    if (!arena_contains(address))
        return give_up(kernel, "kernels cannot reach system SVM, or SVM from before a fork");
    TRY(svm_check_pointer(kernel->object.context, address, CL_INVALID_KERNEL_ARGS));
    described->offset = (uint64_t)(address - arena.start);
    described->size = word_max(svm_bytes_from(kernel->object.context, address), 1);
    return CL_SUCCESS;
}

static cl_int describe(struct launch *launch, size_t index, struct launch_argument *described)
{
    const struct kernel *kernel = launch->kernel;
    const struct param *param = &kernel->signature->params[index];
    const struct argument *argument = &kernel->arguments[index];
    const struct sampler *sampler = object_find(argument->pointer, API_TYPE_SAMPLER);
    memset(described, 0, sizeof *described); /* with the padding, which valgrind would report when it is sent */
    described->kind = param->kind;
    described->size = argument->size;
    switch (param->kind) {
    case PARAM_VALUE:
        described->offset = (uint64_t)(argument->value - kernel->arguments[0].value);
        described->size = param->size;
        break;
    case PARAM_LOCAL:
        break;
    case PARAM_BUFFER:
    case PARAM_IMAGE:
        if (!argument->pointer)
            break;
        return argument->is_svm
                   ? describe_svm(kernel, argument->pointer, described)
                   : describe_memory(launch, param, object_find(argument->pointer, API_TYPE_MEM), described);
    case PARAM_SAMPLER:
        described->is_normalized = sampler->is_normalized;
        described->addressing = sampler->addressing;
        described->filter = sampler->filter;
        break;
    case PARAM_PIPE:
    case PARAM_QUEUE:
        return give_up(kernel, "the reference device has no pipes");
    }
    return CL_SUCCESS;
}

static cl_int write_request(struct launch *launch, const struct device *device, const struct launch_range *range)
{
    const struct kernel *kernel = launch->kernel;
    size_t count = kernel->signature->param_count;
    if (device->limits.largest_size != SIZE_MAX || !device_number(device, CL_DEVICE_ENDIAN_LITTLE))
        return give_up(kernel,
                       "the reference device has 64-bit addresses and is little-endian, and this profile differs");
    if (binary_has_assembly(launch->binary, kernel->signature->name))
        return give_up(kernel, "it has inline assembly, which is for another processor than the reference device");
    for (size_t i = 0; i < range->dimensions; i++)
        if (range->global[i] % range->local[i])
            return give_up(kernel, "the reference device has no non-uniform work-groups");
    if (!arena.start) /* the runner maps it even if this kernel uses none of it */
        arena_free(arena_allocate(1), 1);
    struct launch_request head = {(uintptr_t)arena.start, arena.bytes, launch->binary->hash,
                                  mock_settings.kernel_timeout, *range};
    blob_add(&launch->request, &head, sizeof head);
    pack_text(&launch->request, kernel->signature->name);
    pack_number(&launch->request, count * sizeof(struct launch_argument));
    for (size_t i = 0; i < count; i++) {
        struct launch_argument described;
        TRY(describe(launch, i, &described));
        blob_add(&launch->request, &described, sizeof described);
    }
    pack_bytes(&launch->request, &kernel->arguments[count], kernel->value_bytes);
    return launch->request.failed ? reject_memory() : CL_SUCCESS;
}

/* By what it prints, or writes to SVM or to the host's memory. */
static bool is_visible(const struct launch *launch)
{
    const struct use *uses = (const struct use *)launch->uses.bytes;
    for (size_t i = 0; i < launch->uses.size / sizeof *uses; i++)
        if (uses[i].writes && uses[i].mem->flags & CL_MEM_USE_HOST_PTR)
            return true;
    const struct blob *text = &launch->binary->bytes;
    return launch->kernel->object.context->svm_allocations ||
           memmem(text->bytes, text->size, "printf", strlen("printf"));
}

cl_int reference_enqueue(struct queue *queue, cl_command_type type, struct order order, struct kernel *kernel,
                         const struct binary *binary, const struct launch_range *range, uint64_t duration_ns)
{
    struct launch launch = {.work = {.size = sizeof launch, .run = run, .finish = finish, .duration_ns = duration_ns},
                            .kernel = kernel,
                            .binary = binary};
    object_hold(&kernel->object);
    cl_int status = write_request(&launch, queue->device, range);
    launch.work.is_visible = mock_settings.strict && is_visible(&launch);
    if (status == CL_SUCCESS)
        return command_enqueue(queue, type, order, false, &launch.work);
    finish(&launch.work);
    return status;
}
