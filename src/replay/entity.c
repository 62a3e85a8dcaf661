#include "replay/entity.h"

#include "api/scalar.h"
#include "replay/origin.h"
#include "replay/writers.h"

struct entity *entity_new(enum entity_kind kind, const char *noun, uint64_t number)
{
    struct entity *entity = g_new(struct entity, 1); /* calloc() would take a lock that the driver's threads want */
    *entity = (struct entity){.kind = kind, .noun = noun, .number = number, .references = 1, .count = 1};
    return entity;
}

static void clear_kernel(struct entity *entity)
{
    g_clear_pointer(&entity->kernel.name, g_ref_string_release);
    g_clear_pointer(&entity->kernel.params, g_array_unref);
    g_clear_pointer(&entity->kernel.uses, g_array_unref);
    g_clear_pointer(&entity->kernel.sync_points, g_hash_table_unref);
}

/* NOLINTNEXTLINE(misc-no-recursion): the script limits how deeply objects are made from one another */
void entity_unref(void *data)
{
    struct entity *entity = data;
    if (!entity || --entity->count > 0)
        return;
    for (size_t i = 0; i < COUNT_OF(entity->attachments); i++)
        if (entity->attachments[i].data)
            entity->attachments[i].free(entity->attachments[i].data);
    if (entity_is(entity, API_TYPE_KERNEL) || entity_is(entity, API_TYPE_COMMAND_BUFFER))
        clear_kernel(entity);
    if (entity_is(entity, API_TYPE_PROGRAM))
        origin_unref(entity->origin);
    if (entity->kind == ENTITY_MAPPING) {
        entity_unref(entity->mapping.of);
        entity_unref(entity->mapping.pitches[0]);
        entity_unref(entity->mapping.pitches[1]);
    }
    if (entity->memory) {
        writers_unref(entity->memory->writers);
        entity_unref(entity->memory->host);
        g_free(entity->memory);
    }
    entity_unref(entity->parent);
    g_clear_pointer(&entity->others, g_ptr_array_unref);
    g_clear_pointer(&entity->gates, g_ptr_array_unref);
    g_free(entity);
}

const struct kernel_param *entity_param(const struct entity *kernel, int index)
{
    return kernel_params_at(kernel->kernel.params, (guint)index);
}

size_t entity_word_bytes(const struct entity *allocation)
{
    return allocation->memory->scalar ? allocation->memory->scalar->bytes : sizeof(uint32_t);
}

static void clear_use(void *use)
{
    entity_unref(((struct use *)use)->memory);
}

GArray *uses_new(void)
{
    GArray *uses = g_array_new(false, true, sizeof(struct use));
    g_array_set_clear_func(uses, clear_use);
    return uses;
}

void uses_add(GArray *uses, struct use use)
{
    entity_ref(use.memory);
    g_array_append_val(uses, use);
}
