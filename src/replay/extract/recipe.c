#include "replay/extract/recipe.h"

#include "replay/extract/statement.h"

/* Counted by g_rc_box. Where the step names the recipe's own entity, it has OPERAND_ENTITY and NULL: that makes no
 * cycle, and lets a kernel's clone share it. */
struct saved_call {
    struct step step;
    uint64_t key; /* a later call with the same one replaces it; or 0 */
};

static GPtrArray *recipe_of(const struct entity *entity)
{
    return entity->attachments[REPLAY_PLAYERS].data;
}

/* Puts `to` for `from` among the entities. Of an output's links, only the one to `from` is kept. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the structures that the script builds */
static struct operand copy_operand(const struct operand *operand, const struct entity *from, struct entity *to)
{
    struct operand copy = {.kind = operand->kind, .number = operand->number};
    if (operand->kind == OPERAND_ENTITY)
        copy.entity = entity_ref(operand->entity == from ? to : operand->entity);
    if (operand->kind == OPERAND_INPUT)
        copy.bytes = memcpy(g_malloc0(operand->number + 1), operand->bytes, operand->number);
    struct link **end = &copy.links;
    for (const struct link *link = operand->links; link; link = link->next) {
        if (operand->kind == OPERAND_OUTPUT && link->operand.entity != from)
            continue;
        *end = g_new(struct link, 1);
        **end = (struct link){NULL, link->offset, link->bytes, copy_operand(&link->operand, from, to)};
        end = &(*end)->next;
    }
    return copy;
}

/* NOLINTNEXTLINE(misc-no-recursion): the same */
static void clear_operand(struct operand *operand)
{
    entity_unref(operand->entity);
    g_free((void *)operand->bytes);
    for (struct link *link = operand->links, *next = NULL; link; link = next) {
        next = link->next;
        clear_operand(&link->operand);
        g_free(link);
    }
    *operand = operand_number(0);
}

static void clear_call(void *data)
{
    struct saved_call *saved = data;
    for (int i = 0; i < saved->step.function->field_count; i++)
        clear_operand(&saved->step.args[i]);
}

static void release_call(void *saved)
{
    g_rc_box_release_full(saved, clear_call);
}

static struct saved_call *copy_call(const struct step *step, const struct entity *from, struct entity *to)
{
    struct saved_call *saved = g_rc_box_new0(struct saved_call);
    saved->step = (struct step){.seq = step->seq, .function = step->function, .platform = step->platform};
    for (int i = 0; i < step->function->field_count; i++)
        saved->step.args[i] = copy_operand(&step->args[i], from, to);
    return saved;
}

static void free_recipe(void *recipe)
{
    g_ptr_array_unref(recipe);
}

static void add_call(struct entity *entity, struct saved_call *saved)
{
    if (!recipe_of(entity))
        entity->attachments[REPLAY_PLAYERS] =
            (struct attachment){g_ptr_array_new_with_free_func(release_call), free_recipe};
    GPtrArray *recipe = recipe_of(entity);
    for (guint i = 0; saved->key && i < recipe->len; i++) {
        if (((struct saved_call *)recipe->pdata[i])->key == saved->key) {
            release_call(recipe->pdata[i]);
            recipe->pdata[i] = saved;
            return;
        }
    }
    g_ptr_array_add(recipe, saved);
}

static void leave_out_content(struct step *step)
{
    const struct api_function *function = step->function;
    int flags = api_find_param(function, API_TYPE_MEM_FLAGS);
    int described = api_find_param(function, API_TYPE_IMAGE_DESC);
    if (flags < 0)
        return;
    bool is_copied = step->args[flags].number & CL_MEM_COPY_HOST_PTR && function->host >= 0;
    step->args[flags].number &=
        ~(uint64_t)(CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY);
    if (!is_copied)
        return;
    /* The pitches are those of the host's copy. */
    for (int i = function->host_pitch >= 0 ? function->host_pitch : function->host; i <= function->host; i++)
        clear_operand(&step->args[i]);
    if (described >= 0 && step->args[described].number == sizeof(cl_image_desc)) {
        cl_image_desc *desc = (cl_image_desc *)step->args[described].bytes;
        desc->image_row_pitch = desc->image_slice_pitch = 0;
    }
}

static void learn_creation(const struct step *step, struct entity *made)
{
    const struct entity *original = step->args[0].entity;
    if (made->kind == ENTITY_MAPPING || entity_is(made, API_TYPE_EVENT))
        return;
    if (entity_is(made, API_TYPE_KERNEL) && original && entity_is(original, API_TYPE_KERNEL)) {
        for (guint i = 0; recipe_of(original) && i < recipe_of(original)->len; i++)
            add_call(made, g_rc_box_acquire(recipe_of(original)->pdata[i]));
        return;
    }
    struct saved_call *saved = copy_call(step, made, NULL);
    leave_out_content(&saved->step);
    add_call(made, saved);
}

static void learn_setting(const struct step *step)
{
    const struct api_function *function = step->function;
    struct entity *subject = function->param_count > 1 ? step->args[0].entity : NULL;
    bool is_kernel = subject && entity_is(subject, API_TYPE_KERNEL);
    if (!is_kernel && !(subject && entity_is(subject, API_TYPE_PROGRAM)))
        return;
    struct saved_call *saved = copy_call(step, subject, NULL);
    /* The second parameter is an argument's index, or the kind of information. */
    if (is_kernel)
        saved->key = (step->args[1].number + 1) * 2 + (function->arg_index >= 0);
    add_call(subject, saved);
}

void recipe_learn(const struct step *step)
{
    const struct api_function *function = step->function;
    if (step->kind != STEP_CALL || step->expectation != EXPECT_STATUS || step->status != CL_SUCCESS ||
        function->event >= 0)
        return;
    bool creates = false;
    for (int i = 0; i < function->field_count; i++) {
        if (!function->fields[i].creates)
            continue;
        creates = true;
        if (step->args[i].entity)
            learn_creation(step, step->args[i].entity);
        for (const struct link *link = step->args[i].links; link; link = link->next)
            learn_creation(step, link->operand.entity);
    }
    if (!creates)
        learn_setting(step);
}

/* NOLINTNEXTLINE(misc-no-recursion): see recipe_write() */
static void write_operand(struct cooking *cooking, const struct operand *operand)
{
    if (operand->entity)
        recipe_write(cooking, operand->entity);
    for (const struct link *link = operand->links; link; link = link->next)
        write_operand(cooking, &link->operand);
}

/* NOLINTNEXTLINE(misc-no-recursion): the same */
static void write_inputs(struct cooking *cooking, const struct step *step)
{
    for (int i = 0; i < step->function->param_count; i++)
        if (step->args[i].kind != OPERAND_OUTPUT)
            write_operand(cooking, &step->args[i]);
}

/* NOLINTNEXTLINE(misc-no-recursion): the same */
static void write_call(struct cooking *cooking, const struct saved_call *saved, struct entity *entity)
{
    struct saved_call *call = copy_call(&saved->step, NULL, entity);
    const struct step *step = &call->step;
    int options = api_find_named(step->function, "options");
    write_inputs(cooking, step);
    if (options >= 0 && step->args[options].bytes)
        g_string_append_printf(cooking->options, " %s", (const char *)step->args[options].bytes);
    cooking->reproducer->listing.seq = step->seq;
    statement_call(cooking->reproducer, step);
    cooking->reproducer->listing.seq = 0;
    release_call(call);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as objects are made from one another */
void recipe_write(struct cooking *cooking, struct entity *entity)
{
    if (g_ptr_array_find(cooking->made, entity, NULL))
        return;
    g_ptr_array_add(cooking->made, entity);
    if (entity->is_root) {
        recipe_write(cooking, entity->platform);
        statement_find(cooking->reproducer, entity);
    }
    if (entity->kind == ENTITY_HOST)
        statement_host(cooking->reproducer, entity);
    for (guint i = 0; recipe_of(entity) && i < recipe_of(entity)->len; i++)
        write_call(cooking, recipe_of(entity)->pdata[i], entity);
}
