#include "replay/script/launches.h"

#include "api/pixel.h"
#include "replay/script/lives.h"
#include "replay/script/waits.h"
#include "replay/writers.h"

static struct entity *memory_of(const struct operand *operand)
{
    struct entity *entity = operand_subject(operand);
    return entity && entity->memory ? entity : NULL;
}

static struct use use_of(const struct entity *kernel, int index, struct entity *memory)
{
    const struct kernel_param *param = entity_param(kernel, index);
    return (struct use){memory, index,
                        memory && !(memory->memory->flags & CL_MEM_READ_ONLY) && !(param && param->is_read_only)};
}

void launches_set_argument(struct script *script, const struct step *step)
{
    struct entity *kernel = step->args[0].entity;
    struct entity *memory = memory_of(&step->args[step->function->param_count - 1]);
    uint64_t index = step->args[step->function->arg_index].number;
    if (!kernel)
        return;
    if (index >= KERNEL_MOST_PARAMS) {
        script_refuse(script, "sets an argument past the limit of %d", KERNEL_MOST_PARAMS);
        return;
    }
    for (; kernel->kernel.argument_count <= index; kernel->kernel.argument_count++)
        g_array_insert_vals(kernel->kernel.uses, kernel->kernel.argument_count, &(struct use){0}, 1);
    struct use *use = &g_array_index(kernel->kernel.uses, struct use, index);
    struct entity *former = use->memory;
    if (former == memory)
        return;
    *use = use_of(kernel, (int)index, entity_ref(memory));
    entity_unref(former);
}

static void set_indirect(struct entity *kernel, const struct link *links)
{
    g_array_set_size(kernel->kernel.uses, kernel->kernel.argument_count);
    for (; links; links = links->next)
        uses_add(kernel->kernel.uses, use_of(kernel, -1, links->operand.entity));
}

static void copy_uses(GArray *to, const GArray *from)
{
    for (guint i = 0; i < from->len; i++)
        uses_add(to, g_array_index(from, struct use, i));
}

/* A command buffer holds what its commands name. Each is there once. */
static void record_use(struct script *script, struct entity *buffer, struct entity *memory, bool may_write)
{
    GArray *uses = buffer->kernel.uses;
    if (!memory || !entity_is_alive(memory))
        return;
    memories_use(script, memory);
    for (guint i = uses->len; i-- > 0 && uses->len - i < 256;) {
        if (g_array_index(uses, struct use, i).memory == memory) {
            g_array_index(uses, struct use, i).may_write |= may_write;
            return;
        }
    }
    uses_add(uses, (struct use){memory, -1, may_write});
    lives_hold(buffer, memory);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the structures that we build */
static void record_linked(struct script *script, struct entity *buffer, const struct operand *operand)
{
    record_use(script, buffer, operand->entity && operand->entity->memory ? operand->entity : NULL, true);
    for (const struct link *link = operand->links; link; link = link->next)
        record_linked(script, buffer, &link->operand);
}

static bool check_arguments(struct script *script, const struct entity *kernel)
{
    for (guint i = 0; i < kernel->kernel.uses->len; i++) {
        const struct entity *memory = g_array_index(kernel->kernel.uses, struct use, i).memory;
        if (memory && memory->kind == ENTITY_OBJECT && !entity_is_alive(memory)) {
            script_flaw(script, "takes " ENTITY_FORMAT " as an argument after its last release", ENTITY_NAME(memory));
            return false;
        }
    }
    return true;
}

static void record_command(struct script *script, const struct step *step, struct entity *buffer,
                           const struct ends *ends)
{
    const struct api_function *function = step->function;
    const struct entity *kernel = function->kernel >= 0 ? step->args[function->kernel].entity : NULL;
    struct entity *copy = function->returned >= 0 ? step->args[function->returned].entity : NULL;
    const struct entity *user = kernel ? kernel : buffer;
    for (guint i = 0; (kernel || copy) && i < user->kernel.uses->len; i++) {
        struct use use = g_array_index(user->kernel.uses, struct use, i);
        record_use(script, copy ? copy : buffer, use.memory, use.may_write);
    }
    record_use(script, buffer, ends->source, false);
    record_use(script, buffer, ends->target, true);
    if (function->id == API_clUpdateMutableCommandsKHR)
        record_linked(script, buffer, &step->args[function->param_count - 1]);
}

void launches_note(struct script *script, const struct step *step, const struct ends *ends)
{
    const struct api_function *function = step->function;
    struct entity *first = function->param_count > 0 ? step->args[0].entity : NULL;
    if (first && entity_is(first, API_TYPE_COMMAND_BUFFER))
        record_command(script, step, first, ends);
    if (!first || !entity_is(first, API_TYPE_KERNEL) || script->roles->is_query)
        return;
    const struct operand *last = &step->args[function->param_count - 1];
    struct entity *copy = function->returned >= 0 ? step->args[function->returned].entity : NULL;
    if (copy) {
        copy_uses(copy->kernel.uses, first->kernel.uses);
        copy->kernel.argument_count = first->kernel.argument_count;
    } else if (last->links) {
        set_indirect(first, last->links);
    }
}

static void add_writer(const struct step *step, const struct launch *launch, const struct use *use)
{
    const struct entity *kernel = launch->kernel;
    const struct memory *memory = use->memory->memory;
    const struct kernel_param *param = entity_param(kernel, use->index);
    bool is_normalized = false;
    bool is_image = memory->image.type != CL_MEM_OBJECT_BUFFER;
    const struct scalar *pointee = param && !is_image ? param->pointee : NULL;
    const struct scalar *scalar = is_image ? pixel_scalar(memory->format, &is_normalized) : pointee;
    if (scalar)
        memory->root->memory->scalar = scalar;
    if (!use->may_write)
        return;
    struct writer *last = memory->root->memory->writers;
    /* The same launch again, with no read in between to keep the last one. */
    if (last && last->count == 1 && launch->number && last->kernel_name == kernel->kernel.name &&
        last->index == use->index && last->function == step->function && last->scalar == scalar &&
        last->is_normalized == is_normalized && memcmp(&last->span, &memory->layout, sizeof last->span) == 0) {
        last->seq = launch->seq;
        last->launch = launch->number;
        return;
    }
    writers_add(memory->root, (struct writer){.seq = launch->seq,
                                              .function = step->function,
                                              .span = memory->layout,
                                              .launch = launch->number,
                                              .kernel_name = kernel->kernel.name,
                                              .params = kernel->kernel.params,
                                              .index = use->index,
                                              .scalar = scalar,
                                              .is_normalized = is_normalized,
                                              .has_padding = pointee && param->lanes == 3});
}

static void emit_launch(struct script *script, enum step_kind kind, const struct launch *launch)
{
    script_emit(script, &(struct step){.kind = kind, .launch = launch});
}

static bool is_watched(const struct script *script, const struct launch *launch)
{
    uint64_t watched = script->options->watched_launch;
    return watched == SCRIPT_WATCH_ALL || (watched && watched == launch->number);
}

bool launches_begin(struct script *script, const struct step *step, struct launch *launch)
{
    const struct api_function *function = step->function;
    int position = function->id == API_clEnqueueCommandBufferKHR ? api_find_param(function, API_TYPE_COMMAND_BUFFER)
                                                                 : function->kernel;
    struct entity *kernel = position >= 0 ? step->args[position].entity : NULL;
    if (!kernel || function->arg_index >= 0 || (function->event < 0 && kernel == step->args[0].entity) ||
        script->roles->is_query || !check_arguments(script, kernel) || function->event < 0 ||
        trace_call_failed(script->call))
        return false;
    *launch = (struct launch){position == function->kernel ? ++script->launches : 0, script->seq, kernel,
                              kernel->kernel.uses, script->gates > 0};
    for (guint i = 0; i < launch->uses->len; i++) {
        const struct use *use = &g_array_index(launch->uses, struct use, i);
        if (use->memory)
            memories_use(script, use->memory);
        if (use->memory && !script->surveying)
            add_writer(step, launch, use);
    }
    if (is_watched(script, launch) && !launch->is_late) {
        waits_drain(script);
        emit_launch(script, STEP_READY, launch);
    }
    return true;
}

static void free_launch(void *data)
{
    struct launch *launch = data;
    entity_unref(launch->kernel);
    g_array_unref(launch->uses);
    g_free(launch);
}

void launches_end(struct script *script, const struct launch *launch)
{
    if (launch && is_watched(script, launch)) {
        struct launch *kept = g_memdup2(launch, sizeof *launch);
        entity_ref(kept->kernel);
        copy_uses(kept->uses = uses_new(), launch->uses);
        g_queue_push_tail(&script->late_launches, kept);
    }
    if (script->late_launches.length == 0 || script->gates > 0)
        return;
    waits_drain(script);
    for (struct launch *each = NULL; (each = g_queue_pop_head(&script->late_launches)); free_launch(each))
        emit_launch(script, STEP_RAN, each);
}

void launches_finish(struct script *script)
{
    g_queue_clear_full(&script->late_launches, free_launch);
}
