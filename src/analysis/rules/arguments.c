#include "analysis/rules/arguments.h"

#include "analysis/rules/kernel_source.h"
#include "analysis/rules/lifetimes.h"
#include "api/scalar.h"
#include "base/hash.h"

enum { MOST_LOST = 16 };

struct setting_call {
    struct site site;
    uint64_t value; /* or its hash */
};

struct argument {
    struct setting_call set;
    uint64_t launch_count;  /* the kernel's, when it was set */
    struct tracked *memory; /* or NULL */
    uint64_t offset;        /* of a pointer into it */
    /* Settings that another thread replaced before any launch had used them; one for a thread at most. A thread that
     * merely takes over from another, as in Go, leaves none. */
    GArray *lost;

    bool is_studied;
    bool is_const;
    bool is_placed; /* the source shows that a launch chooses its place in it */
    enum effect effect;
    enum need need;
    size_t element_bytes;
};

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

static const struct kernel_param *declared(const struct tracked *kernel, size_t index)
{
    const GArray *params = kernel->object->params;
    return params && index < params->len ? &g_array_index(params, struct kernel_param, index) : NULL;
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
    const struct kernel_param *param = declared(kernel, index);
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

static enum effect effect_seen(const struct param_use *seen, bool is_declared)
{
    if (seen->is_stored || (seen->escapes && is_declared))
        return EFFECT_WRITES;
    return seen->escapes || seen->may_store ? EFFECT_MAY_WRITE : seen->is_read ? EFFECT_READS : EFFECT_NONE;
}

static void study(const struct tracked *kernel, size_t index, struct argument *argument)
{
    const struct kernel_param *param = declared(kernel, index);
    const GArray *scanned = kernel_source_params(kernel->kernel.source, kernel->kernel.name);
    const struct param_use *seen =
        scanned && scanned->len == kernel->kernel.count ? &g_array_index(scanned, struct param_use, index) : NULL;
    size_t lanes = 0;
    const struct scalar *scalar = scalar_parse_pointer(param ? param->type_name : NULL, &lanes);
    argument->is_studied = true;
    argument->element_bytes = scalar ? scalar->bytes * (lanes == 3 ? 4 : lanes) : seen ? seen->element_bytes : 0;
    argument->is_const = param ? param->is_read_only : seen && seen->is_const;
    if (seen) {
        argument->effect = effect_seen(seen, param != NULL);
        argument->need = seen->need;
        argument->is_placed = !seen->may_span;
    } else {
        argument->effect = param ? EFFECT_WRITES : EFFECT_MAY_WRITE;
        argument->need = argument->is_const ? NEED_CONTENT : NEED_NOTHING;
    }
    if (argument->is_const)
        argument->effect = MIN(argument->effect, EFFECT_READS);
}

struct range {
    uint64_t item_count; /* 0 if it has an offset */
    uint64_t signature;
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
    return (hash ^ hash >> 29 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
}

static struct range range_of(const struct trace_call *call, const struct kernel_arguments *kernel)
{
    enum { OFFSET = 3, GLOBAL };
    struct range range = {1, (uintptr_t)kernel->name};
    for (int field = OFFSET; field <= GLOBAL && call->function->id == API_clEnqueueNDRangeKernel; field++) {
        struct trace_value sizes = call->values[field];
        for (size_t i = 0; sizes.bytes && i < sizes.word / sizeof(size_t); i++) {
            uint64_t size = word_at(sizes.bytes, i);
            range.item_count *= field == GLOBAL ? size : size == 0;
            range.signature = mix(range.signature, size);
        }
    }
    for (size_t i = 0; i < kernel->count; i++)
        range.signature = mix(range.signature, kernel->all[i].set.value);
    return range;
}

static void add_use(struct rules *rules, const struct argument *argument, uint32_t index, struct range range)
{
    const struct device_memory *memory = argument->memory->memory;
    bool is_image = memory->image.type != CL_MEM_OBJECT_BUFFER;
    struct use *use = uses_add(rules);
    use->kind = USE_ARGUMENT;
    use->memory = argument->memory;
    use->touch = (struct touch){memory->layout, argument->effect, false, range.signature, argument->memory->label};
    use->need = argument->need;
    use->may_fill = !argument->is_const;
    use->index = index;
    struct touch *touch = &use->touch;
    if (argument->offset)
        touch->span = span_linear(argument->offset, span_bytes(&memory->layout) - argument->offset);
    if (memory->flags & CL_MEM_READ_ONLY && touch->effect != EFFECT_NONE) {
        /* Kernels that write such a buffer are wrong, but work on most drivers; so it may still be filled. */
        touch->effect = EFFECT_READS;
    } else if (memory->flags & CL_MEM_WRITE_ONLY && touch->effect == EFFECT_MAY_WRITE) {
        touch->effect = EFFECT_WRITES;
    }
    /* With a work-item for each element, a kernel is taken to touch them all. More may be a range that was rounded up;
     * or a reduction, which puts its result into one of a few places. */
    uint64_t element_bytes = is_image ? memory->image.element_bytes : word_max(argument->element_bytes, 1);
    uint64_t covered = word_min(range.item_count, SPAN_LIMIT) * element_bytes;
    uint64_t bytes = span_bytes(&touch->span);
    touch->is_whole = covered > 0 && covered + element_bytes > bytes && (covered <= bytes || !argument->is_placed);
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
    struct range range = range_of(rules->call, kernel);
    rules->site.kernel = kernel->name;
    kernel->launch_count++;
    for (uint32_t i = 0; i < kernel->count; i++) {
        struct argument *argument = &kernel->all[i];
        if (argument->lost)
            judge_threads(rules, tracked, i);
        if (!argument->memory)
            continue;
        if (argument->memory->is_released)
            lifetimes_judge_use(rules, argument->memory);
        if (!argument->is_studied)
            study(tracked, i, argument);
        if (argument->memory->memory->is_described && rules->call->status == CL_SUCCESS)
            add_use(rules, argument, i, range);
    }
}

void arguments_fill(const struct kernel_arguments *kernel)
{
    for (size_t i = 0; i < kernel->count; i++)
        device_memory_fill(kernel->all[i].memory);
}
