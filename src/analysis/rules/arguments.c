#include "analysis/rules/arguments.h"

#include "analysis/rules/kernel_source.h"
#include "analysis/rules/launches.h"
#include "analysis/rules/lifetimes.h"
#include "api/scalar.h"
#include "base/hash.h"

enum { MOST_LOST = 16 };

void arguments_finish(struct kernel_arguments *kernel)
{
    for (size_t i = 0; i < kernel->count; i++) {
        lifetimes_unref(kernel->all[i].memory);
        g_clear_pointer(&kernel->all[i].lost, g_array_unref);
    }
    g_free(kernel->all);
    kernel_source_unref(kernel->source);
}

void arguments_describe(struct rules *rules, struct tracked *made)
{
    struct kernel_arguments *kernel = &made->kernel;
    const struct tracked *program = lifetimes_at(rules, 0, TRACKED_PROGRAM);
    const struct tracked *original = lifetimes_at(rules, 0, TRACKED_KERNEL);
    kernel->name = made->made.kernel = g_intern_string(made->object->name);
    kernel->source = kernel_source_ref(program ? program->source : original ? original->kernel.source : NULL);
    if (!original || original == made)
        return;
    kernel->count = original->kernel.count;
    kernel->all = g_new0(struct argument, kernel->count);
    for (size_t i = 0; i < kernel->count; i++) {
        const struct argument *from = &original->kernel.all[i];
        kernel->all[i] = (struct argument){
            .set.value = from->set.value, .memory = lifetimes_ref(from->memory), .offset = from->offset};
    }
}

const struct kernel_param *arguments_declared(const struct tracked *kernel, size_t index)
{
    return kernel_params_at(kernel->object->params, index);
}

static struct tracked *find_memory(struct rules *rules, const struct tracked *kernel, size_t index, int field)
{
    struct trace_value value = rules->call->values[field];
    if (rules->call->function->fields[field].type->kind == API_KIND_SVM)
        return lifetimes_at(rules, field, TRACKED_MEMORY);
    if (!value.bytes || value.word != sizeof(cl_mem))
        return NULL;
    struct tracked *memory = lifetimes_find(rules, API_TYPE_MEM, word_at(value.bytes, 0), TRACKED_MEMORY);
    if (!memory || !memory->is_released)
        return memory;
    const struct kernel_param *param = arguments_declared(kernel, index);
    const char *type = param ? param->type_name : NULL;
    size_t lanes = 0;
    /* A number may equal a handle, above all one whose memory the program has got from malloc() since. */
    bool is_number = type && scalar_parse(type, &lanes) && !strchr(type, '*');
    return is_number ? NULL : memory;
}

/* Takes the thread's lost setting out, and returns false if it has none. */
static bool take_lost(struct argument *argument, uint32_t tid, struct setting_call *lost)
{
    for (guint i = 0; i < argument->lost->len; i++) {
        *lost = g_array_index(argument->lost, struct setting_call, i);
        if (lost->site.tid == tid) {
            g_array_remove_index_fast(argument->lost, i);
            return true;
        }
    }
    return false;
}

static void note_replacement(const struct kernel_arguments *kernel, struct argument *argument, uint32_t tid)
{
    struct setting_call earlier;
    if (argument->lost)
        take_lost(argument, tid, &earlier);
    if (!argument->set.site.function || argument->set.site.tid == tid || argument->launch_count != kernel->launch_count)
        return;
    if (!argument->lost)
        argument->lost = g_array_new(false, false, sizeof(struct setting_call));
    if (argument->lost->len == MOST_LOST)
        g_array_remove_index(argument->lost, 0);
    g_array_append_val(argument->lost, argument->set);
}

void arguments_set(struct rules *rules)
{
    const struct api_function *function = rules->call->function;
    struct tracked *tracked = lifetimes_at(rules, function->kernel, TRACKED_KERNEL);
    uint64_t index = rules_number(rules, function->arg_index);
    if (!tracked || index >= KERNEL_MOST_PARAMS)
        return;
    struct kernel_arguments *kernel = &tracked->kernel;
    if (index >= kernel->count) {
        kernel->all = g_renew(struct argument, kernel->all, index + 1);
        memset(&kernel->all[kernel->count], 0, (index + 1 - kernel->count) * sizeof *kernel->all);
        kernel->count = index + 1;
    }
    struct argument *argument = &kernel->all[index];
    int field = function->param_count - 1;
    struct trace_value value = rules->call->values[field];
    rules->site.kernel = kernel->name;
    if (argument->lost || argument->set.site.tid != rules->call->tid)
        note_replacement(kernel, argument, rules->call->tid);
    argument->set.site = rules->site;
    argument->stack = rules->call->stack;
    argument->launch_count = kernel->launch_count;
    if (value.bytes)
        argument->set.value = value.word <= 8 ? trace_value_number(value) : hash_bytes(value.bytes, value.word, 0);
    else /* a pointer, or the size of local memory */
        argument->set.value = value.word ? value.word : rules_number(rules, field - 1);

    struct tracked *memory = find_memory(rules, tracked, index, field);
    if (memory != argument->memory) {
        lifetimes_unref(argument->memory);
        argument->memory = lifetimes_ref(memory);
    }
    argument->offset = memory && !value.bytes ? value.word - memory->object->handle : 0;
    if (memory && memory->is_released && value.bytes)
        lifetimes_judge_use(rules, memory);
    /* Such an address leads to a buffer that we do not know. */
    rules->is_half_blind |= function->id == API_clSetKernelArgDevicePointerEXT;
}

bool arguments_set_again(const struct trace_call *call)
{
    enum { KERNEL, INDEX, VALUE = 3 };
    const struct object *object = objects_known_live(&call->process->objects, call->values[KERNEL].word);
    struct tracked *tracked = object ? lifetimes_if(object->attached, TRACKED_KERNEL) : NULL;
    struct trace_value value = call->values[VALUE];
    if (!tracked || call->values[INDEX].word >= tracked->kernel.count || !value.bytes || value.word > sizeof(cl_mem))
        return false;
    struct argument *argument = &tracked->kernel.all[call->values[INDEX].word];
    struct site *site = &argument->set.site;
    if (site->function != call->function || site->tid != call->tid || argument->stack != call->stack ||
        site->is_hidden != call->layout->is_hidden || argument->lost)
        return false;
    uint64_t number = trace_value_number(value);
    const struct object *memory = argument->memory ? argument->memory->object : NULL;
    if (value.word == sizeof(cl_mem) ? !memory || memory->handle != number || !memory->references
                                     : argument->memory != NULL)
        return false;
    site->seq = call->seq;
    argument->set.value = number;
    argument->launch_count = tracked->kernel.launch_count;
    return true;
}

static void judge_threads(struct rules *rules, const struct tracked *kernel, uint32_t index)
{
    struct argument *argument = &kernel->kernel.all[index];
    struct setting_call lost;
    if (!take_lost(argument, rules->call->tid, &lost) || lost.value == argument->set.value)
        return;
    rules_report(rules,
                 &(struct finding){
                     .rule = RULE_ARGUMENT_RACE,
                     .is_error = true,
                     .calls = {{"launched by", rules->site}, {"set by", lost.site}, {"changed by", argument->set.site}},
                     .objects = {kernel->label}},
                 "thread %" PRIu32 " launches " LABEL_FORMAT " after thread %" PRIu32 " has changed argument %" PRIu32
                 " from what it had set",
                 rules->call->tid, LABEL_PARTS(kernel->label), argument->set.site.tid, index);
}

void arguments_launch(struct rules *rules)
{
    struct tracked *tracked = lifetimes_at(rules, rules->call->function->kernel, TRACKED_KERNEL);
    if (!tracked)
        return;
    struct kernel_arguments *kernel = &tracked->kernel;
    rules->site.kernel = kernel->name;
    kernel->launch_count++;
    for (uint32_t i = 0; i < kernel->count; i++) {
        const struct argument *argument = &kernel->all[i];
        if (argument->lost)
            judge_threads(rules, tracked, i);
        if (argument->memory && argument->memory->is_released)
            lifetimes_judge_use(rules, argument->memory);
    }
    if (rules->call->status == CL_SUCCESS)
        launches_add_uses(rules, tracked);
}

void arguments_fill(const struct kernel_arguments *kernel)
{
    for (size_t i = 0; i < kernel->count; i++)
        device_memory_fill(kernel->all[i].memory);
}
