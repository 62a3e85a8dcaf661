/* A launch that the trace carries out. */
#include "mock/recorded/nearest.h"
#include "mock/recorded/recorded.h"
#include "mock/recorded/results.h"
#include "mock/sampler.h"

#include <stdlib.h>

/* An argument as it was at the enqueue. */
struct taken {
    struct mem *mem; /* held */
    const void *svm;
    struct input input; /* for all else */
};

struct served {
    struct work work;
    struct kernel *kernel; /* held */
    const struct signature *signature;
    struct code code;
    struct launch_record *head; /* one allocation with the arguments, the kernel's SVM pointers and the values */
    size_t pointer_count;
};

static struct inputs inputs;
static uint64_t launch_count;
static size_t next_row; /* after that of the last launch that matched */

void recorded_forget_launches(void)
{
    launch_count = next_row = 0;
}

static struct taken *arguments_of(const struct served *served)
{
    return (struct taken *)(served->head + 1);
}

static uint64_t *pointers_of(const struct served *served)
{
    return (uint64_t *)(arguments_of(served) + served->signature->param_count);
}

static uint8_t *values_of(const struct served *served)
{
    return (uint8_t *)(pointers_of(served) + served->pointer_count);
}

static cl_int add_argument(const struct param *param, const struct taken *taken)
{
    const struct mem *mem = taken->mem;
    if (!mem && !taken->svm) {
        inputs_add_other(&inputs, taken->input, param->use);
        return CL_SUCCESS;
    }
    struct store *store = mem ? store_of_mem(taken->mem) : store_find_svm((uintptr_t)taken->svm, true);
    if (!store)
        return mem ? reject_memory()
                   : results_fail("'%s' points to system SVM, or to an allocation that has been freed or is older than "
                                  "the choice of a trace; that cannot have been recorded",
                                  param->name);
    /* A kernel may go back from a pointer. */
    struct span span = mem ? span_of_mem(mem) : span_of_store(store);
    uint64_t shape[] = {span.region[0], span.region[1], mem ? word_at(&mem->image.format, 0) : 0,
                        mem ? mem->packet_bytes : (uintptr_t)taken->svm - store->start};
    inputs_add_memory(&inputs, (struct view){store, span, param->use, param->kind == PARAM_BUFFER},
                      hash_bytes(shape, sizeof shape, 0));
    return CL_SUCCESS;
}

/* Programs leave whatever was on their stack there. */
static const uint8_t *clear_padding(uint8_t *value, const struct param *param)
{
    for (size_t i = 0; i < word_min(cursor_size(param->mask), param->size); i++)
        value[i] &= param->mask.at[i];
    return value;
}

static cl_int take_inputs(const struct served *served)
{
    const struct signature *signature = served->signature;
    inputs_begin(&inputs, served->head);
    for (size_t i = 0; i < signature->param_count; i++)
        TRY(add_argument(&signature->params[i], &arguments_of(served)[i]));
    if (served->code.keeps_state) {
        inputs_add_other(&inputs, (struct input){.content = served->kernel->program->state}, PARAM_STEERS);
        inputs.is_tangled = true;
    }
    uint8_t *value = values_of(served);
    for (size_t i = 0; i < signature->param_count; value += signature->params[i++].size)
        if (signature->params[i].kind == PARAM_VALUE)
            inputs_describe_value(&inputs, i, clear_padding(value, &signature->params[i]));
    for (size_t i = 0; i < served->pointer_count; i++) {
        struct store *store = store_find_svm(pointers_of(served)[i], true);
        if (store)
            inputs_reach(&inputs, store);
    }
    return inputs_finish(&inputs) ? CL_SUCCESS : reject_memory();
}

static void tell_doubts(void)
{
    size_t count = 0;
    const uint64_t *calls = index_table(results_index, INDEX_DOUBTS, sizeof *calls, &count);
    if (count > 0)
        message("warning: call %lu of %s read bytes that no command was to write, and this run will not get them; a "
                "kernel may have written out of bounds, or to const memory",
                calls[0], results_index->path);
}

static cl_int find(const struct served *served, size_t *row)
{
    if (results_lessons) {
        if (!inputs.has_lost)
            results_lessons->launch(inputs_record(&inputs));
        return CL_SUCCESS;
    }
    if (served->head->number == 1)
        tell_doubts();
    if (inputs.has_lost)
        return results_fail_again();
    *row = next_row;
    if (!index_find_key(results_index, inputs_record(&inputs)->key, row) && !nearest_find_equal(&inputs, row))
        return nearest_fail(&inputs, served->signature, served->head->number, next_row++);
    next_row = *row + 1;
    return CL_SUCCESS;
}

static cl_int run(struct work *work)
{
    const struct served *served = (const struct served *)work;
    size_t row = 0;
    TRY(take_inputs(served));
    cl_int status = find(served, &row);
    inputs_leave(&inputs, status == CL_SUCCESS && !inputs.has_lost ? PIECE_RESULT : PIECE_LOST, row);
    if (served->code.keeps_state)
        served->kernel->program->state = inputs_record(&inputs)->key;
    return status;
}

static void finish(struct work *work)
{
    const struct served *served = (const struct served *)work;
    for (size_t i = 0; i < served->signature->param_count; i++)
        object_drop(arguments_of(served)[i].mem);
    free(served->head);
    object_drop(served->kernel);
}

static struct taken take_argument(const struct param *param, const struct argument *argument)
{
    const struct sampler *sampler = object_find(argument->pointer, API_TYPE_SAMPLER);
    struct taken taken = {.input = {.size = param->size + argument->size}};
    if (argument->is_svm)
        taken.svm = argument->pointer;
    else if (param->kind == PARAM_SAMPLER)
        taken.input.shape = (uint64_t)sampler->addressing << 32 | sampler->filter << 1 | !!sampler->is_normalized;
    else
        taken.mem = object_hold(object_find(argument->pointer, API_TYPE_MEM));
    return taken;
}

static void describe_head(struct launch_record *head, const struct served *served, const struct device *device,
                          const struct launch_range *range)
{
    const char *device_name = profile_text(device->profile, CL_DEVICE_NAME);
    *head = (struct launch_record){.code = served->code.digest,
                                   .device = hash_bytes(device_name, strlen(device_name), 0),
                                   .range = {range->dimensions},
                                   .number = results_lessons ? results_lessons->number() : ++launch_count};
    memcpy(head->range + 1, range->offset, sizeof range->offset);
    memcpy(head->range + 4, range->global, sizeof range->global);
    memcpy(head->range + 7, range->local, sizeof range->local);
    memcpy(head->name, served->signature->name, strnlen(served->signature->name, sizeof head->name));
}

cl_int recorded_enqueue(struct queue *queue, cl_command_type type, struct order order, struct kernel *kernel,
                        const struct binary *binary, const struct launch_range *range, uint64_t duration_ns)
{
    const struct signature *signature = kernel_on_device(kernel, queue->device, &binary);
    if (kernel->identified != binary)
        kernel->code = binary_identify(binary, signature->name);
    if (digest_equals(kernel->code.digest, (struct digest){0}))
        return reject_memory();
    kernel->identified = binary;
    size_t count = signature->param_count;
    size_t size = sizeof(struct launch_record) + count * sizeof(struct taken) + kernel->svm_pointers.size;
    struct served served = {{.size = sizeof served, .run = run, .finish = finish, .duration_ns = duration_ns},
                            kernel,
                            signature,
                            kernel->code,
                            malloc(size + kernel->value_bytes),
                            kernel->svm_pointers.size / sizeof(uint64_t)};
    if (!served.head)
        return reject_memory();
    object_hold(kernel);
    describe_head(served.head, &served, queue->device, range);
    served.work.is_visible = kernel->object.context->svm_allocations;
    for (size_t i = 0; i < count; i++)
        arguments_of(&served)[i] = take_argument(&signature->params[i], &kernel->arguments[i]);
    if (served.pointer_count)
        memcpy(pointers_of(&served), kernel->svm_pointers.bytes, kernel->svm_pointers.size);
    memcpy(values_of(&served), &kernel->arguments[count], kernel->value_bytes);
    return command_enqueue(queue, type, order, false, &served.work);
}
