#include "trace/read/effects.h"

struct effect {
    const struct trace_call *call;
    struct objects *objects;
    uint64_t bound_ns;
};

/* Platforms and devices are found, not created; and a filter or an unknown extension hides creations. */
static void mention(void *data, const struct api_type *type, uint64_t handle)
{
    const struct effect *effect = data;
    if (type->kind != API_KIND_HANDLE)
        return;
    const struct object *object = objects_find(effect->objects, type, handle, false);
    bool is_stale = object && object->references == 0 && object->is_implicit && !effect->call->function->is_callback;
    if (!object || is_stale)
        objects_add(effect->objects, type, handle, 0, 0)->is_implicit = true;
}

static void create(void *data, const struct api_type *type, uint64_t handle)
{
    const struct effect *effect = data;
    const struct api_function *function = effect->call->function;
    bool is_memory = type->kind == API_KIND_SVM || type->family == &api_types[API_TYPE_MEM];
    uint64_t bytes = is_memory ? trace_call_number(effect->call, function->extent) : 0;
    objects_add(effect->objects, type, handle, bytes, effect->bound_ns);
}

static void free_allocation(void *data, const struct api_type *type, uint64_t address)
{
    struct object *allocation = objects_find(data, type, address, false);
    if (allocation && allocation->handle == address)
        objects_release(data, allocation);
}

static void count_refusal(void *data, const struct api_type *type, uint64_t handle)
{
    struct object *object = objects_find(data, type, handle, false);
    if (object)
        object->refusals++;
}

static void learn_memory(struct objects *objects, struct object *object, const struct trace_fact *fact)
{
    uint64_t number = trace_value_number(fact->answer);
    if (fact->key == CL_MEM_SIZE)
        object->bytes = number;
    if (fact->key == CL_IMAGE_ELEMENT_SIZE)
        object->element_bytes = (uint32_t)number;
    if (fact->key == CL_IMAGE_FORMAT)
        memcpy(&object->format, &number, sizeof object->format);
    if (fact->key == CL_MEM_ASSOCIATED_MEMOBJECT && !object->parent) {
        struct object *parent = objects_find(objects, &api_types[API_TYPE_MEM], number, false);
        /* The longest real chain is an image of an image of a sub-buffer. */
        size_t depth = 0;
        for (const struct object *each = parent; each; each = each->parent)
            depth += each == object ? 4 : 1;
        object->parent = parent && depth < 4 ? parent : NULL;
        if (object->parent)
            parent->holders++;
    }
}

static void learn(const struct trace_call *call, struct object *made, const struct trace_fact *fact)
{
    struct objects *objects = &call->process->objects;
    if (fact->key == CL_DEVICE_NAME) {
        struct object *device = objects_find(objects, &api_types[API_TYPE_DEVICE], fact->handle, false);
        if (device)
            layout_replace_name(&device->name, fact->answer);
    } else if (fact->key == CL_KERNEL_FUNCTION_NAME || api_find_member(&api_types[API_TYPE_ARG_INFO], fact->key)) {
        struct object *kernel = objects_find(objects, &api_types[API_TYPE_KERNEL], fact->handle, true);
        if (kernel && fact->key == CL_KERNEL_FUNCTION_NAME)
            layout_replace_name(&kernel->name, fact->answer);
        else if (kernel)
            kernel_params_learn(&kernel->params, fact);
    } else if (made && made->handle == fact->handle) {
        learn_memory(objects, made, fact);
    }
}

static void mention_fields(struct effect *effect)
{
    for (uint32_t rest = effect->call->layout->mentioned_fields; rest; rest &= rest - 1)
        if (effects_may_be_news(effect->call, __builtin_ctz(rest)))
            trace_call_visit(effect->call, __builtin_ctz(rest), mention, effect);
}

static void apply_creation(struct effect *effect)
{
    const struct trace_call *call = effect->call;
    const struct api_function *function = call->function;
    trace_call_visit_created(call, create, effect);
    bool returns_new = function->returned >= 0 && function->fields[function->returned].creates;
    struct object *made = returns_new ? trace_call_object(call, function->returned) : NULL;
    if (made && made != effect->objects->newest)
        made = NULL;
    struct cursor facts = trace_call_facts(call);
    for (struct trace_fact fact; facts.at < facts.end && trace_fact_take(&facts, &fact);)
        learn(call, made, &fact);
    if (made)
        objects_recount_memory(effect->objects, made);
}

void effects_change(const struct trace_call *call, uint64_t next_start_ns)
{
    const struct api_function *function = call->function;
    struct effect effect = {call, &call->process->objects, next_start_ns >= call->end_ns ? 0 : call->end_ns};
    objects_advance(effect.objects, call->start_ns);
    if (!call->is_finished)
        return;
    /* The handles of a failed call may be anything; but clLinkProgram can fail and still make a program. */
    if (call->status == CL_SUCCESS)
        mention_fields(&effect);
    if (call->layout->created_fields || function->facts >= 0)
        apply_creation(&effect);
    if (call->status != CL_SUCCESS) {
        trace_call_visit_given_up(call, count_refusal, effect.objects);
        return;
    }
    struct object *awaited = call->layout->callback_step ? trace_call_object(call, 0) : NULL;
    if (awaited)
        objects_count_callback(effect.objects, awaited, call->layout->callback_step);
    if (function->freed >= 0)
        trace_call_visit(call, function->freed, free_allocation, effect.objects);
    struct object *subject = function->retains || function->releases ? trace_call_object(call, 0) : NULL;
    /* Drivers do not count references to a root device. */
    if (subject && subject->is_implicit && subject->type == &api_types[API_TYPE_DEVICE])
        return;
    if (subject)
        (function->retains ? objects_retain : objects_release)(effect.objects, subject);
}
