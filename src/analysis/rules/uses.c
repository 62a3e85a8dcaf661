#include "analysis/rules/uses.h"

#include "analysis/rules/advice.h"
#include "analysis/rules/host_memory.h"
#include "analysis/rules/lifetimes.h"

void uses_grow(struct rules *rules)
{
    rules->use_capacity = 2 * rules->use_capacity + 4;
    rules->uses = g_renew(struct use, rules->uses, rules->use_capacity);
}

void uses_pack(struct packed_use *packed, const struct use *use)
{
    const struct touch *touch = &use->touch;
    struct span linear = span_linear(touch->span.address, touch->span.region[0]);
    bool is_simple =
        use->kind != USE_MAP && use->kind != USE_UNMAP && memcmp(&linear, &touch->span, sizeof linear) == 0;
    *packed = (struct packed_use){lifetimes_ref(use->memory),
                                  is_simple ? NULL : g_memdup2(use, sizeof *use),
                                  linear.address,
                                  linear.region[0],
                                  touch->signature,
                                  use->index,
                                  touch->effect,
                                  use->kind,
                                  use->need,
                                  touch->is_whole,
                                  use->is_exact,
                                  use->may_fill};
}

void uses_unpack(struct use *use, const struct packed_use *packed)
{
    if (packed->whole) {
        *use = *packed->whole;
        return;
    }
    struct touch touch = {span_linear(packed->address, packed->bytes), packed->effect, packed->is_whole,
                          packed->signature, packed->memory ? packed->memory->label : (struct label){0}};
    *use = (struct use){
        packed->memory, touch, packed->kind, packed->need, packed->is_exact, packed->may_fill, packed->index, 0, 0};
}

void uses_drop(struct packed_use *packed)
{
    lifetimes_unref(packed->memory);
    if (packed->whole)
        g_free(packed->whole);
}

static void add_host(struct rules *rules, struct span span, enum effect effect)
{
    struct use use = {.kind = USE_HOST, .touch = {.span = span, .effect = effect, .is_whole = true}};
    if (span_is_sound(&span))
        *uses_add(rules) = use;
}

static void describe_map(const struct rules *rules, struct use *use)
{
    const struct trace_call *call = rules->call;
    struct span span = span_linear(rules_number(rules, rules->plan->source.memory), span_bytes(&use->touch.span));
    if (call->function->returned >= 0 && !span_of_call(call->function, call->values, use->memory->memory->image, &span))
        span = span_linear(rules_number(rules, call->function->returned), 1);
    use->kind = USE_MAP;
    use->host_start = span.address;
    use->host_end = interval_of_span(&span).end;
    /* Programs that only fill a buffer often ask to read it as well. */
    if (rules_number(rules, rules->plan->map_flags) != CL_MAP_READ) {
        use->touch.effect = EFFECT_WRITES;
        use->need = NEED_NOTHING;
        use->may_fill = true;
    }
}

static void add_side(struct rules *rules, const struct side *side, enum effect effect)
{
    if (side->memory < 0)
        return;
    const struct trace_call *call = rules->call;
    const struct api_function *function = call->function;
    struct tracked *tracked = lifetimes_at(rules, side->memory, TRACKED_MEMORY);
    bool is_pointer = function->fields[side->memory].type->kind == API_KIND_SVM;
    uint64_t pointer = rules_number(rules, side->memory);
    if (!tracked && is_pointer && function->moves == API_MOVES_COPY)
        add_host(rules, span_linear(pointer, rules_number(rules, function->extent)), effect);
    if (!tracked || !tracked->memory->is_described)
        return;
    const struct device_memory *memory = tracked->memory;
    const struct tracked *image = lifetimes_at(rules, function->image, TRACKED_MEMORY);
    struct use use = {.kind = USE_TRANSFER,
                      .memory = tracked,
                      .touch = {.effect = effect, .is_whole = true, .object = tracked->label},
                      .need = effect == EFFECT_READS ? NEED_CONTENT : NEED_NOTHING,
                      .may_fill = effect == EFFECT_WRITES};
    struct span *span = &use.touch.span;
    bool is_described = side_span(function, call->values, side, memory->image, &memory->layout,
                                  image && image->memory->is_described ? image->memory->image.element_bytes : 0, span);
    if (is_pointer)
        span->address = pointer - tracked->object->handle;
    if (!is_described || !span_is_sound(span) || interval_of_span(span).end > span_extent(&memory->layout)) {
        device_memory_fill(tracked);
        return;
    }
    span->address += memory->layout.address;
    if (function->moves == API_MOVES_MAP)
        describe_map(rules, &use);
    *uses_add(rules) = use;
}

static void add_unmap(struct rules *rules)
{
    enum { MEMORY = 1 };
    struct use use = {.kind = USE_UNMAP, .memory = lifetimes_at(rules, MEMORY, TRACKED_MEMORY)};
    use.host_start = rules_number(rules, rules->plan->mapped >= 0 ? rules->plan->mapped : MEMORY);
    if (use.memory)
        *uses_add(rules) = use;
}

static void add_host_end(struct rules *rules)
{
    const struct trace_call *call = rules->call;
    const struct tracked *image = lifetimes_at(rules, call->function->image, TRACKED_MEMORY);
    struct span span;
    if ((image && !image->memory->is_described) ||
        !span_of_call(call->function, call->values, image ? image->memory->image : (struct image_kind){0}, &span))
        return;
    bool is_read = call->function->moves == API_MOVES_READ;
    add_host(rules, span, is_read ? EFFECT_WRITES : EFFECT_READS);
    if (is_read)
        device_memory_fill(lifetimes_find(rules, API_TYPE_SVM, span.address, TRACKED_MEMORY));
}

void uses_add_transfer(struct rules *rules)
{
    const struct plan *plan = rules->plan;
    enum api_moves moves = rules->call->function->moves;
    if (plan->role == ROLE_UNMAP)
        add_unmap(rules);
    if (moves == API_MOVES_NOTHING)
        return;
    add_side(rules, &plan->source, EFFECT_READS);
    add_side(rules, &plan->target, EFFECT_WRITES);
    if (moves == API_MOVES_READ || moves == API_MOVES_WRITE)
        add_host_end(rules);
}

/* A kernel that is given one buffer twice may fill it through one argument and then read it through the other. */
static bool is_filled_beside(const struct use *uses, size_t count, const struct use *use)
{
    for (const struct use *other = uses; other < uses + count && use->kind == USE_ARGUMENT; other++) {
        if (other != use && other->memory && other->may_fill &&
            device_memory_root(other->memory) == device_memory_root(use->memory) &&
            span_overlaps(&other->touch.span, &use->touch.span))
            return true;
    }
    return false;
}

void uses_judge(struct rules *rules, const struct task *task, const struct use *uses, size_t count)
{
    for (const struct use *use = uses; use < uses + count; use++) {
        if (use->memory)
            device_memory_judge(rules, task, use);
        if (task->is_cancelled)
            continue;
        if (!use->memory)
            host_memory_judge(rules, task, &use->touch);
        else if (use->need && !device_memory_root(use->memory)->is_filled && !is_filled_beside(uses, count, use))
            device_memory_judge_content(rules, task, use);
    }
    for (const struct use *use = uses; use < uses + count; use++) {
        if (!use->memory && rules->advice && uses[0].memory)
            advice_take_transfer(rules, task, use, &uses[0]);
        if (!use->memory || !use->may_fill)
            continue;
        if (!device_memory_root(use->memory)->is_filled)
            device_memory_note_filled(use);
        if (rules->advice)
            advice_take_write(rules, task, use);
    }
}
