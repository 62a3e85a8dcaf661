#include "analysis/rules/launches.h"

#include "analysis/rules/kernel_source.h"
#include "api/scalar.h"

static enum effect effect_seen(const struct param_use *seen, bool is_declared)
{
    if (seen->is_stored || (seen->escapes && is_declared))
        return EFFECT_WRITES;
    return seen->escapes || seen->may_store ? EFFECT_MAY_WRITE : seen->is_read ? EFFECT_READS : EFFECT_NONE;
}

static void study(const struct tracked *kernel, size_t index, struct argument *argument)
{
    const struct kernel_param *param = arguments_declared(kernel, index);
    const GArray *scanned = kernel_source_params(kernel->kernel.source, kernel->kernel.name);
    const struct param_use *seen =
        scanned && scanned->len == kernel->kernel.count ? &g_array_index(scanned, struct param_use, index) : NULL;
    const struct scalar *scalar = param ? param->pointee : NULL;
    argument->is_studied = true;
    argument->seen = seen;
    argument->element_bytes = scalar ? scalar->bytes * (param->lanes == 3 ? 4 : param->lanes)
                              : seen ? seen->element_bytes
                                     : 0;
    argument->is_const = param ? param->is_read_only : seen && seen->is_const;
    if (seen) {
        argument->effect = effect_seen(seen, param != NULL);
        argument->need = seen->need;
    } else {
        argument->effect = param ? EFFECT_WRITES : EFFECT_MAY_WRITE;
        argument->need = argument->is_const ? NEED_CONTENT : NEED_NOTHING;
    }
    if (argument->is_const)
        argument->effect = MIN(argument->effect, EFFECT_READS);
}

struct range {
    uint64_t item_count; /* 0 if it has an offset */
    uint64_t first, end; /* of get_global_id(0) */
    uint64_t signature;
    uint64_t zeros; /* a bit for each of the first arguments that is 0 */
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
    return (hash ^ hash >> 29 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
}

static struct range range_of(const struct trace_call *call, const struct kernel_arguments *kernel)
{
    enum { OFFSET = 3, GLOBAL };
    struct range range = {.item_count = 1, .end = 1, .signature = (uintptr_t)kernel->name};
    for (int field = OFFSET; field <= GLOBAL && call->function->id == API_clEnqueueNDRangeKernel; field++) {
        struct trace_value sizes = call->values[field];
        size_t count = sizes.bytes ? sizes.word / sizeof(size_t) : 0;
        for (size_t i = 0; i < count; i++) {
            uint64_t size = word_at(sizes.bytes, i);
            range.item_count *= field == GLOBAL ? size : size == 0;
            range.signature = mix(range.signature, size);
        }
        *(field == GLOBAL ? &range.end : &range.first) =
            range.first + (count ? word_min(word_at(sizes.bytes, 0), SPAN_LIMIT) : 0);
    }
    for (size_t i = 0; i < kernel->count; i++) {
        range.signature = mix(range.signature, kernel->all[i].set.value);
        range.zeros |= (uint64_t)(kernel->all[i].set.value == 0) << i % 64;
    }
    return range;
}

/* Narrows the touch to the elements of the work-items. */
static void keep_to_own(const struct kernel_arguments *kernel, const struct argument *argument,
                        const struct range *range, struct use *use)
{
    struct span *span = &use->touch.span;
    int bound = argument->seen->bound;
    uint64_t end = bound < 0 ? range->end : word_min(range->end, kernel->all[bound].set.value);
    uint64_t first_byte = range->first * argument->element_bytes;
    uint64_t end_byte = word_min(end * argument->element_bytes, span->region[0]);
    use->touch.is_whole = use->is_exact = true;
    if (first_byte < end_byte) {
        *span = span_linear(span->address + first_byte, end_byte - first_byte);
    } else {
        use->touch.effect = EFFECT_NONE;
        use->need = NEED_NOTHING;
    }
}

/* With a work-item for each element, a kernel is taken to touch them all. More may be a range that was rounded up; or a
 * reduction, which puts its result into one of a few places. */
static bool touches_all(const struct argument *argument, const struct range *range, const struct span *span,
                        uint64_t element_bytes)
{
    const struct param_use *seen = argument->seen;
    uint64_t covered = word_min(range->item_count, SPAN_LIMIT) * element_bytes;
    return covered > 0 && covered + element_bytes > span_bytes(span) &&
           (!seen || (seen->is_unguarded && (seen->may_span || covered <= span_bytes(span))));
}

static void add_use(struct rules *rules, const struct kernel_arguments *kernel, uint32_t index,
                    const struct range *range)
{
    const struct argument *argument = &kernel->all[index];
    const struct param_use *seen = argument->seen;
    const struct device_memory *memory = argument->memory->memory;
    struct use *use = uses_add(rules);
    struct touch *touch = &use->touch;
    use->kind = USE_ARGUMENT;
    use->memory = argument->memory;
    *touch = (struct touch){memory->layout, argument->effect, false, range->signature, argument->memory->label};
    use->need = seen && seen->limits & range->zeros ? MIN(argument->need, NEED_PERHAPS) : argument->need;
    use->may_fill = !argument->is_const;
    use->is_exact = false;
    use->index = index;
    if (argument->offset)
        touch->span = span_linear(argument->offset, span_bytes(&memory->layout) - argument->offset);
    if (memory->flags & CL_MEM_READ_ONLY && touch->effect != EFFECT_NONE) {
        /* Kernels that write such a buffer are wrong, but work on most drivers; so it may still be filled. */
        touch->effect = EFFECT_READS;
    } else if (memory->flags & CL_MEM_WRITE_ONLY && touch->effect == EFFECT_MAY_WRITE) {
        touch->effect = EFFECT_WRITES;
    }
    if (memory->image.type != CL_MEM_OBJECT_BUFFER)
        touch->is_whole = touches_all(argument, range, &touch->span, memory->image.element_bytes);
    else if (seen && seen->keeps_to_own && argument->element_bytes)
        keep_to_own(kernel, argument, range, use);
    else
        touch->is_whole = touches_all(argument, range, &touch->span, word_max(argument->element_bytes, 1));
}

void launches_add_uses(struct rules *rules, struct tracked *kernel)
{
    struct range range = range_of(rules->call, &kernel->kernel);
    for (uint32_t i = 0; i < kernel->kernel.count; i++) {
        struct argument *argument = &kernel->kernel.all[i];
        if (!argument->memory || !argument->memory->memory->is_described)
            continue;
        if (!argument->is_studied)
            study(kernel, i, argument);
        add_use(rules, &kernel->kernel, i, &range);
    }
}
