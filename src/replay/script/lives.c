#include "replay/script/lives.h"

#include "replay/script/places.h"

/* Real objects are made from one another to a depth of five or so. */
enum { DEEPEST = 32 };

/* No handle is odd. */
enum { ANY_PLATFORM = 1 };

static bool is_root_type(const struct api_type *type)
{
    return type == &api_types[API_TYPE_PLATFORM] || type == &api_types[API_TYPE_DEVICE];
}

static struct entity *make(const struct object *object)
{
    struct entity *entity = entity_new(object->type->kind == API_KIND_SVM ? ENTITY_ALLOCATION : ENTITY_OBJECT,
                                       object->type->name, object->number);
    entity->type = object->type;
    entity->recorded = object->handle;
    entity->bytes = object->bytes;
    return entity;
}

/* NOLINTNEXTLINE(misc-no-recursion): a platform has no platform */
static struct entity *find_root(struct script *script, const struct api_type *type, uint64_t handle)
{
    struct entity *root = g_hash_table_lookup(script->roots, word_pointer(handle));
    if (root)
        return root;
    struct objects *objects = &script->call->process->objects;
    struct object *object = objects_find(objects, type, handle, false);
    if (!object || object->type != type)
        (object = objects_add(objects, type, handle, 0, 0))->is_implicit = true;
    root = make(object);
    root->is_root = true;
    g_hash_table_insert(script->roots, word_pointer(handle), root);
    const struct recorded_root *described = survey_root(script->survey, handle);
    if (type == &api_types[API_TYPE_PLATFORM])
        root->platform = root;
    root->is_absent = !script->surveying && (!described || !described->platform != (root->platform == root));
    if (root->is_absent || (script->surveying && !script->options->admit))
        return root;
    if (!root->platform)
        root->platform =
            find_root(script, &api_types[API_TYPE_PLATFORM], described ? described->platform->handle : ANY_PLATFORM);
    script_emit_for(script, STEP_FIND, root);
    return root;
}

struct entity *lives_any_platform(struct script *script)
{
    return find_root(script, &api_types[API_TYPE_PLATFORM], ANY_PLATFORM);
}

static struct entity *look_up(struct script *script, const struct api_type *type, uint64_t handle)
{
    const struct object *object = objects_find(&script->call->process->objects, type, handle, false);
    if (object && object->attached)
        return object->attached;
    bool is_root = is_root_type(type) && (object ? object->type == type : survey_root(script->survey, handle) != NULL);
    return is_root ? find_root(script, type, handle) : NULL;
}

struct entity *lives_search(struct script *script, const struct api_type *type, uint64_t handle)
{
    struct entity *entity = look_up(script, type, handle);
    if (!entity)
        script_flaw(script,
                    "uses a%s %s that no recorded call has made: it may be from before a fork, or from an extension "
                    "that cltap does not know",
                    strchr("aeiou", *type->name) ? "n" : "", type->name);
    else if (entity->type->family != type->family)
        script_flaw(script, "passes " ENTITY_FORMAT " for a %s", ENTITY_NAME(entity), type->name);
    else if (entity->is_absent)
        script->is_absent = true;
    else if (!entity_is_alive(entity))
        script_flaw(script, "uses " ENTITY_FORMAT " after its last release", ENTITY_NAME(entity));
    else
        return entity;
    return NULL;
}

struct entity *lives_create(struct script *script, const struct api_type *type, uint64_t handle)
{
    struct object *object = objects_find(&script->call->process->objects, type, handle, true);
    if (!object || object->attached || object->is_implicit || object->type != type) {
        script_flaw(script, "gives a new %s the address of another object", type->name);
        return NULL;
    }
    struct entity *entity = object->attached = make(object);
    object->detach = entity_unref;
    entity->is_absent = true; /* until the call is taken */
    if (entity_is(entity, API_TYPE_KERNEL) || entity_is(entity, API_TYPE_COMMAND_BUFFER)) {
        entity->kernel.name = g_ref_string_new(object->name ? object->name : "");
        entity->kernel.params = object->params ? g_array_ref(object->params) : NULL;
        entity->kernel.uses = uses_new();
    }
    return entity;
}

static struct recorded_root *describe(struct script *script, const struct entity *root)
{
    struct recorded_root *described = survey_root(script->survey, root->recorded);
    if (!described) {
        described = g_new(struct recorded_root, 1);
        *described =
            (struct recorded_root){.handle = root->recorded, .name = g_strdup(""), .driver_version = g_strdup("")};
        g_ptr_array_add(script->surveying->roots, described);
    }
    return described;
}

static void replace_text(char **text, struct trace_value answer)
{
    g_free(*text);
    *text = answer.bytes ? g_strndup((const char *)answer.bytes, word_min(answer.word, 1024)) : g_strdup("");
}

/* A sub-device speaks for the device that it is part of, which may never be in a context itself. */
static struct entity *root_of_device(struct script *script, uint64_t handle)
{
    const struct api_type *type = &api_types[API_TYPE_DEVICE];
    struct entity *device = look_up(script, type, handle);
    device = device ? device : find_root(script, type, handle);
    while (device->parent)
        device = device->parent;
    return device->is_root && device->type == type ? device : NULL;
}

static void learn(struct script *script, const struct trace_fact *fact)
{
    const struct api_type *platform_type = &api_types[API_TYPE_PLATFORM];
    if (fact->key == CL_PLATFORM_NAME)
        replace_text(&describe(script, find_root(script, platform_type, fact->handle))->name, fact->answer);
    if (fact->key == CL_PLATFORM_ICD_SUFFIX_KHR)
        describe(script, find_root(script, platform_type, fact->handle))->is_mock =
            fact->answer.bytes && fact->answer.word == sizeof API_MOCK_SUFFIX &&
            memcmp(fact->answer.bytes, API_MOCK_SUFFIX, fact->answer.word) == 0;
    bool is_wanted = fact->key == CL_DEVICE_NAME || fact->key == CL_DRIVER_VERSION || fact->key == CL_DEVICE_TYPE ||
                     fact->key == CL_DEVICE_PLATFORM;
    struct entity *device = is_wanted ? root_of_device(script, fact->handle) : NULL;
    if (!device)
        return;
    struct recorded_root *described = describe(script, device);
    uint64_t number = trace_value_number(fact->answer);
    if (fact->key == CL_DEVICE_TYPE)
        described->type = number;
    else if (fact->key != CL_DEVICE_PLATFORM)
        replace_text(fact->key == CL_DEVICE_NAME ? &described->name : &described->driver_version, fact->answer);
    else if (!device->platform && find_root(script, platform_type, number)->type == platform_type)
        described->platform = describe(script, device->platform = find_root(script, platform_type, number));
}

void lives_describe_roots(struct script *script, struct trace_value facts, struct prelude *prelude)
{
    enum { MOST_ROOTS = 4096 };
    struct cursor rest = trace_value_open(facts);
    for (struct trace_fact fact; trace_fact_take(&rest, &fact) && script->end == SCRIPT_DONE;) {
        if (script->surveying)
            learn(script, &fact);
        if (script->survey->roots->len > MOST_ROOTS)
            script_refuse(script, "follows more than %d devices and platforms", MOST_ROOTS);
        if (fact.key != CL_CONTEXT_DEVICES || !fact.answer.bytes || prelude->devices)
            continue;
        prelude->devices = g_array_new(false, false, sizeof(uint64_t));
        g_array_append_vals(prelude->devices, fact.answer.bytes, fact.answer.word / sizeof(uint64_t));
    }
}

struct entity *lives_platform(const struct entity *entity)
{
    while (!entity->platform && entity->parent)
        entity = entity->parent;
    return entity->platform;
}

void lives_hold(struct entity *holder, struct entity *held)
{
    if (!holder->others)
        holder->others = g_ptr_array_new_with_free_func(entity_unref);
    g_ptr_array_add(holder->others, entity_ref(held));
    held->holders++;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST */
static void end_if_unused(struct script *script, struct entity *entity)
{
    if (entity_is_alive(entity) || entity->kind == ENTITY_ALLOCATION)
        return;
    if (entity_is(entity, API_TYPE_CONTEXT))
        script_emit_for(script, STEP_GONE, entity);
    if (entity->memory && entity->memory->host)
        places_let_go(script, entity->memory->host);
    for (guint i = 0; entity->others && i < entity->others->len; i++)
        lives_let_go(script, entity->others->pdata[i]);
    if (entity->parent)
        lives_let_go(script, entity->parent);
}

/* NOLINTNEXTLINE(misc-no-recursion): the same */
void lives_let_go(struct script *script, struct entity *entity)
{
    entity->holders--;
    end_if_unused(script, entity);
}

void lives_each_new(const struct step *step, void (*visit)(struct script *, const struct step *, struct entity *),
                    struct script *script)
{
    for (int i = 0; i < step->function->field_count; i++) {
        if (!step->function->fields[i].creates)
            continue;
        if (step->args[i].entity)
            visit(script, step, step->args[i].entity);
        for (const struct link *link = step->args[i].links; link; link = link->next)
            visit(script, step, link->operand.entity);
    }
}

struct entity *lives_first_object(const struct step *step)
{
    for (int i = 0; i < step->function->param_count; i++) {
        struct entity *entity = step->args[i].kind == OPERAND_OUTPUT ? NULL : operand_subject(&step->args[i]);
        if (entity && entity->kind == ENTITY_OBJECT)
            return entity;
    }
    return NULL;
}

void lives_derive(struct script *script, struct entity *entity, const struct entity *other)
{
    entity->depth = MAX(entity->depth, other->depth + 1);
    if (entity->depth > DEEPEST)
        script_refuse(script, "makes an object from more than %d others in a row", DEEPEST);
}

static void adopt(struct script *script, const struct step *step, struct entity *entity)
{
    struct entity *parent = lives_first_object(step);
    entity->is_absent = false;
    entity->platform = step->platform;
    entity->context = entity_is(entity, API_TYPE_CONTEXT) ? entity : parent ? parent->context : NULL;
    /* A copy does not need its original, and a command is never released. */
    if (parent && parent->type == entity->type &&
        (entity_is(entity, API_TYPE_KERNEL) || entity_is(entity, API_TYPE_COMMAND_BUFFER)))
        parent = parent->parent;
    if (!parent || entity_is(entity, API_TYPE_COMMAND))
        return;
    entity->parent = entity_ref(parent);
    parent->holders++;
    lives_derive(script, entity, parent);
    int devices = entity->context == entity ? api_find_param(step->function, API_TYPE_DEVICE_ARRAY) : -1;
    for (const struct link *link = devices < 0 ? NULL : step->args[devices].links; link; link = link->next)
        lives_hold(entity, link->operand.entity);
}

void lives_adopt(struct script *script, const struct step *step)
{
    lives_each_new(step, adopt, script);
}

static void free_allocation(struct script *script, const struct operand *pointer)
{
    struct entity *allocation = pointer->entity;
    if (!allocation || allocation->references == 0)
        return;
    allocation->references = 0;
    script_emit_for(script, STEP_GONE, allocation);
    lives_let_go(script, allocation->parent);
    allocations_remove(&script->allocations, allocation);
}

void lives_count(struct script *script, const struct step *step)
{
    const struct api_function *function = step->function;
    if (function->freed >= 0) {
        free_allocation(script, &step->args[function->freed]);
        for (const struct link *link = step->args[function->freed].links; link; link = link->next)
            free_allocation(script, &link->operand);
    }
    struct entity *subject = function->retains || function->releases ? step->args[0].entity : NULL;
    if (!subject || subject->is_root)
        return;
    subject->references += function->retains ? 1 : (uint64_t)-1;
    if (subject->references == 0 && entity_is(subject, API_TYPE_QUEUE))
        g_tree_remove(script->queues, word_pointer(subject->number));
    end_if_unused(script, subject);
}
