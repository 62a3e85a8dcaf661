#include "replay/needs.h"

#include "api/scalar.h"
#include "trace/read/items.h"

static void add_image(struct needs *needs, const struct memory *memory)
{
    cl_mem_flags access = memory->flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
    struct image_need need = {memory->format, memory->image.type, access ? access : CL_MEM_READ_WRITE};
    uint64_t *largest = needs->image_size[need.type == CL_MEM_OBJECT_IMAGE3D];
    for (size_t i = 0; i < 3 && (need.type == CL_MEM_OBJECT_IMAGE2D || need.type == CL_MEM_OBJECT_IMAGE3D); i++)
        largest[i] = word_max(largest[i], memory->layout.region[i] / (i ? 1 : memory->image.element_bytes));
    if (!needs->images)
        needs->images = g_array_new(false, false, sizeof need);
    for (guint i = 0; i < needs->images->len; i++) {
        const struct image_need *known = &g_array_index(needs->images, struct image_need, i);
        if (memcmp(&known->format, &need.format, sizeof need.format) == 0 && known->type == need.type &&
            known->access == need.access)
            return;
    }
    g_array_append_val(needs->images, need);
}

static void add_memory(struct needs *needs, const struct entity *made)
{
    const struct memory *memory = made->memory;
    needs->allocation_bytes = word_max(needs->allocation_bytes, made->bytes);
    if (entity_is(made, API_TYPE_IMAGE))
        add_image(needs, memory);
    else if (made->kind == ENTITY_OBJECT && made->parent->memory)
        needs->sub_buffer_offsets |= memory->layout.address - made->parent->memory->layout.address;
    else if (made->kind == ENTITY_ALLOCATION && !memory->is_usm)
        needs->svm |= memory->is_fine_grained ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
}

static void add_launch(struct needs *needs, const struct step *step)
{
    int position = step->function->kernel + 4; /* of the local size, if there is one */
    const struct operand *local = position < step->function->event ? &step->args[position] : NULL;
    uint64_t size = 1;
    for (size_t i = 0; local && local->bytes && i < local->number / sizeof(size_t); i++)
        size *= word_at(local->bytes, i);
    needs->group_size = word_max(needs->group_size, size);
}

static void add_kernel(struct needs *needs, const struct entity *kernel)
{
    const struct kernel_param *param = NULL;
    for (int i = 0; (param = entity_param(kernel, i)); i++)
        needs->has_doubles |= (param->pointee || param->is_number) && g_str_has_prefix(param->type_name, "double");
}

cl_command_queue_properties needs_queue_flags(const struct step *step)
{
    enum { PROPERTIES = 2 };
    const struct operand *properties = &step->args[PROPERTIES];
    struct items items =
        items_of(step->function->fields[PROPERTIES].type, (struct trace_value){properties->bytes, properties->number});
    for (struct item item; items_next(&items, &item);)
        if (item.key == CL_QUEUE_PROPERTIES)
            return trace_value_number(item.value);
    return properties->kind == OPERAND_NUMBER ? properties->number : 0;
}

void needs_add(struct needs *needs, const struct step *step)
{
    const struct api_function *function = step->function;
    const struct entity *made = function->returned >= 0 ? step->args[function->returned].entity : NULL;
    needs->functions[function->id] |= !step->gives_null;
    if (step->launch && step->launch->number)
        add_launch(needs, step);
    if (!made)
        return;
    if (made->memory)
        add_memory(needs, made);
    if (entity_is(made, API_TYPE_KERNEL))
        add_kernel(needs, made);
    if (entity_is(made, API_TYPE_QUEUE))
        needs->queue_flags |= needs_queue_flags(step);
    if (function->id == API_clCreateProgramWithBinary && !needs->bare_binary)
        needs->bare_binary = made->number;
}

void needs_finish(struct needs *needs)
{
    g_clear_pointer(&needs->images, g_array_unref);
}
