#include "mock/stub_launch.h"

#include "mock/image.h"
#include "mock/recorded/recorded.h"
#include "mock/sampler.h"
#include "mock/spares.h"
#include "mock/svm.h"

enum { LARGEST_ALIGNMENT = 128 };

/* One allocation: the arguments, the objects among them, and the values. */
struct snapshot {
    size_t bytes;
    struct kernel *kernel; /* held, which keeps the names */
    struct stub stub;
    struct mem **held;
    size_t held_count;
    uint8_t *next_value;
    struct cltap_launch launch;
    struct cltap_argument arguments[];
};

struct stubbed {
    struct work work;
    struct snapshot *snapshot;
};

/* A stub is not held to what its kernel does, only to the qualifiers. */
static cl_int share_recorded(const struct snapshot *snapshot, bool has_run)
{
    for (size_t i = 0, held = 0; i < snapshot->launch.argument_count; i++) {
        const struct cltap_argument *argument = &snapshot->arguments[i];
        const struct param *param = &snapshot->kernel->signature->params[i];
        struct mem *mem = argument->handle && argument->kind != CLTAP_ARGUMENT_SAMPLER ? snapshot->held[held++] : NULL;
        if (!mem && argument->kind != CLTAP_ARGUMENT_SVM)
            continue;
        if (!has_run)
            TRY(recorded_lend(mem, argument->data, "a stub"));
        else if (!(param->qualifiers & CL_KERNEL_ARG_TYPE_CONST) && param->access != CL_KERNEL_ARG_ACCESS_READ_ONLY)
            recorded_take_back(mem, argument->data);
    }
    const struct blob *indirect = &snapshot->kernel->svm_pointers;
    for (size_t i = 0; i < indirect->size / sizeof(void *); i++) {
        if (has_run)
            recorded_take_back(NULL, word_pointer(word_at(indirect->bytes, i)));
        else
            TRY(recorded_lend(NULL, word_pointer(word_at(indirect->bytes, i)), "a stub"));
    }
    return CL_SUCCESS;
}

static cl_int run(struct work *work)
{
    const struct snapshot *snapshot = ((struct stubbed *)work)->snapshot;
    TRY(UNLIKELY(recorded_is_on) ? share_recorded(snapshot, false) : CL_SUCCESS);
    struct mock_call call;
    mock_unlock(&call);
    int status = snapshot->stub.function(&snapshot->launch, snapshot->stub.user_data);
    mock_relock(&call);
    if (UNLIKELY(recorded_is_on))
        share_recorded(snapshot, true);
    if (LIKELY(status == CL_SUCCESS))
        return CL_SUCCESS;
    return reject(status < 0 ? status : CL_OUT_OF_RESOURCES, "the stub for '%s' returned %d", snapshot->launch.kernel,
                  status);
}

static void finish(struct work *work)
{
    struct snapshot *snapshot = ((struct stubbed *)work)->snapshot;
    for (size_t i = 0; i < snapshot->held_count; i++)
        object_drop(snapshot->held[i]);
    object_drop(snapshot->kernel);
    spares_give(snapshot, snapshot->bytes);
}

/* The stub casts the pointer, so the copy is aligned as any type of its size needs. */
static void *copy_value(struct snapshot *snapshot, const void *value, size_t size)
{
    size_t alignment = word_min(word_max(size & -size, 1), LARGEST_ALIGNMENT);
    uint8_t *copy = snapshot->next_value + (-(uintptr_t)snapshot->next_value & (alignment - 1));
    snapshot->next_value = copy + size;
    return bytes_copy(copy, value, size);
}

static struct cltap_image describe_image(const struct mem *image)
{
    cl_image_desc desc = image_describe(image);
    return (struct cltap_image){.type = image->type,
                                .channel_order = image->image.format.image_channel_order,
                                .channel_type = image->image.format.image_channel_data_type,
                                .pixel_bytes = image->image.pixel_bytes,
                                .width = desc.image_width,
                                .height = word_max(desc.image_height, 1),
                                .depth = word_max(desc.image_depth, 1),
                                .array_size = word_max(desc.image_array_size, 1),
                                .row_pitch = desc.image_row_pitch,
                                .slice_pitch = desc.image_slice_pitch};
}

static void describe_memory(struct snapshot *snapshot, struct mem *mem, struct cltap_argument *described)
{
    snapshot->held[snapshot->held_count++] = object_hold(mem);
    described->handle = object_handle(mem);
    if (described->kind == CLTAP_ARGUMENT_PIPE)
        return;
    described->data = mem->bytes;
    described->size = mem->size;
    if (described->kind == CLTAP_ARGUMENT_IMAGE)
        described->image = describe_image(mem);
}

static cl_int describe(struct snapshot *snapshot, size_t index)
{
    static const enum cltap_argument_kind kinds[] = {
        [PARAM_VALUE] = CLTAP_ARGUMENT_VALUE,     [PARAM_BUFFER] = CLTAP_ARGUMENT_BUFFER,
        [PARAM_LOCAL] = CLTAP_ARGUMENT_LOCAL,     [PARAM_IMAGE] = CLTAP_ARGUMENT_IMAGE,
        [PARAM_SAMPLER] = CLTAP_ARGUMENT_SAMPLER, [PARAM_PIPE] = CLTAP_ARGUMENT_PIPE,
        [PARAM_QUEUE] = CLTAP_ARGUMENT_VALUE, /* which can never be set */
    };
    static const struct cltap_argument blank; /* copying it is quicker than the compiler's way to clear one */
    const struct kernel *kernel = snapshot->kernel;
    const struct param *param = &kernel->signature->params[index];
    const struct argument *argument = &kernel->arguments[index];
    struct cltap_argument *described = &snapshot->arguments[index];
    *described = blank;
    described->kind = argument->is_svm ? CLTAP_ARGUMENT_SVM : kinds[param->kind];
    described->name = param->name;
    described->type_name = param->type_name;
    switch (described->kind) {
    case CLTAP_ARGUMENT_VALUE:
        described->data = copy_value(snapshot, argument->value, param->size);
        described->size = param->size;
        break;
    case CLTAP_ARGUMENT_LOCAL:
        described->size = argument->size;
        break;
    case CLTAP_ARGUMENT_SVM:
        described->data = (void *)argument->pointer;
        described->size = svm_bytes_from(kernel->object.context, argument->pointer);
        return svm_check_pointer(kernel->object.context, argument->pointer, CL_INVALID_KERNEL_ARGS);
    case CLTAP_ARGUMENT_BUFFER:
    case CLTAP_ARGUMENT_IMAGE:
    case CLTAP_ARGUMENT_PIPE:
        if (argument->pointer)
            describe_memory(snapshot, object_find(argument->pointer, API_TYPE_MEM), described);
        break;
    case CLTAP_ARGUMENT_SAMPLER: {
        const struct sampler *sampler = object_find(argument->pointer, API_TYPE_SAMPLER);
        described->handle = object_handle(sampler);
        described->sampler = (struct cltap_sampler){sampler->is_normalized, sampler->addressing, sampler->filter};
        break;
    }
    }
    return CL_SUCCESS;
}

cl_int stub_enqueue(struct queue *queue, cl_command_type type, struct order order, struct kernel *kernel,
                    const struct stub *stub, const struct launch_range *range, uint64_t duration_ns)
{
    size_t count = kernel->signature->param_count;
    /* A value's padding is less than its size. */
    size_t bytes =
        sizeof(struct snapshot) + count * (sizeof(struct cltap_argument) + sizeof(void *)) + 2 * kernel->value_bytes;
    struct snapshot *snapshot = spares_take(bytes);
    if (!snapshot)
        return reject_memory();
    snapshot->bytes = bytes;
    snapshot->kernel = object_hold(kernel);
    snapshot->stub = *stub;
    snapshot->held = (struct mem **)&snapshot->arguments[count];
    snapshot->held_count = 0;
    snapshot->next_value = (uint8_t *)&snapshot->held[count];
    struct cltap_launch *launch = &snapshot->launch;
    launch->kernel = kernel->signature->name;
    launch->dimensions = range->dimensions;
    memcpy(launch->offset, range->offset, sizeof launch->offset);
    memcpy(launch->global, range->global, sizeof launch->global);
    memcpy(launch->local, range->local, sizeof launch->local);
    launch->argument_count = count;
    launch->arguments = snapshot->arguments;

    struct stubbed stubbed = {
        {.size = sizeof stubbed, .run = run, .finish = finish, .duration_ns = duration_ns, .is_visible = true},
        snapshot};
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < count && status == CL_SUCCESS; i++)
        status = describe(snapshot, i);
    if (status == CL_SUCCESS)
        return command_enqueue(queue, type, order, false, &stubbed.work);
    finish(&stubbed.work);
    return status;
}
