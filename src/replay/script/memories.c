#include "replay/script/memories.h"

#include "api/pixel.h"
#include "replay/script/lives.h"
#include "replay/script/places.h"
#include "replay/writers.h"

static uint64_t number_at(const struct step *step, int position)
{
    return position < 0 ? 0 : step->args[position].number;
}

static struct entity *find_end(struct script *script, const struct step *step, const struct side *side,
                               struct span *span)
{
    struct entity *entity = side->memory < 0 ? NULL : step->args[side->memory].entity;
    if (!entity || !entity->memory)
        return NULL;
    bool is_allocation = entity->kind == ENTITY_ALLOCATION;
    const struct entity *image = step->function->image >= 0 ? step->args[step->function->image].entity : NULL;
    bool is_described =
        side_span(step->function, script->call->values, side, entity->memory->image, &entity->memory->layout,
                  image && image->memory ? image->memory->image.element_bytes : 0, span);
    if (is_allocation)
        span->address = number_at(step, side->memory);
    if (is_described && (!span->region[0] || !span->region[1] || !span->region[2]))
        return NULL;
    if (is_described && span_is_sound(span) && span->address + span_extent(span) <= entity->bytes) {
        span->address += entity->memory->layout.address;
        return entity;
    }
    /* A driver knows the size of an object, and is to refuse again what it has refused before. */
    if (is_allocation || !trace_call_failed(script->call))
        script_flaw(script, "goes past the %" G_GUINT64_FORMAT " bytes of " ENTITY_FORMAT, entity->bytes,
                    ENTITY_NAME(entity));
    return NULL;
}

static void check_flags(struct script *script, const struct step *step)
{
    cl_mem_flags flags = number_at(step, script->roles->flags);
    if (step->function->returned < 0)
        return;
    if (flags & CL_MEM_SVM_ATOMICS && api_fails_by_null(step->function) && script_has_succeeded(script))
        script_refuse(script, "allocates SVM with atomics, which host and device change at the same time");
    if (flags & (CL_MEM_EXT_HOST_PTR_QCOM | CL_MEM_USE_GRALLOC_PTR_IMG))
        script_flaw(script, "imports memory from another API");
}

struct ends memories_check(struct script *script, const struct step *step)
{
    struct ends ends = {0};
    if (script->roles->flags >= 0)
        check_flags(script, step);
    if (script->roles->source.memory >= 0)
        ends.source = find_end(script, step, &script->roles->source, &ends.source_span);
    if (script->roles->target.memory >= 0)
        ends.target = find_end(script, step, &script->roles->target, &ends.target_span);
    return ends;
}

static void place_within(struct script *script, struct entity *entity, struct entity *outer, uint64_t offset)
{
    const struct memory *whole = outer->memory;
    if (!whole || offset > outer->bytes || entity->bytes > outer->bytes - offset) {
        script_refuse(script, "makes an object that goes past the end of " ENTITY_FORMAT, ENTITY_NAME(outer));
        return;
    }
    lives_derive(script, entity, outer);
    if (outer != entity->parent)
        lives_hold(entity, outer);
    entity->memory->root = whole->root;
    entity->memory->layout.address = whole->layout.address + offset;
    entity->memory->flags |= whole->flags & (CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS);
}

static void describe_image(struct script *script, const struct step *step, struct entity *entity)
{
    struct memory *memory = entity->memory;
    int format = api_find_param(step->function, API_TYPE_IMAGE_FORMAT);
    int described = api_find_param(step->function, API_TYPE_IMAGE_DESC);
    struct entity *outer = described < 0 ? NULL : operand_subject(&step->args[described]);
    cl_image_desc desc = {0};
    if (step->args[format].kind == OPERAND_INPUT)
        memcpy(&memory->format, step->args[format].bytes, sizeof memory->format);
    span_image_desc(step->function, script->call->values, &desc);
    memory->image = (struct image_kind){desc.image_type, pixel_bytes(memory->format)};
    memory->layout = side_image_layout(&desc, memory->image.element_bytes, outer != NULL);
    if (!memory->image.element_bytes || desc.num_mip_levels > 1 || desc.num_samples > 0)
        script_refuse(script, "makes an image with mip levels, samples or a vendor's own format");
    else if (!span_is_sound(&memory->layout) || desc.image_type == CL_MEM_OBJECT_BUFFER)
        script_refuse(script, "makes an image that has no sound shape");
    else if ((entity->bytes = span_extent(&memory->layout), outer))
        place_within(script, entity, outer, 0);
}

static void describe_memory(struct script *script, const struct step *step, struct entity *entity)
{
    const struct api_function *function = step->function;
    const struct roles *roles = script->roles;
    struct memory *memory = entity->memory = g_new0(struct memory, 1);
    cl_buffer_region region = {0, number_at(step, function->extent)};
    int part = api_find_param(function, API_TYPE_BUFFER_REGION);
    if (part >= 0 && step->args[part].kind == OPERAND_INPUT)
        memcpy(&region, step->args[part].bytes, sizeof region);
    entity->bytes = region.size;
    *memory = (struct memory){.root = entity,
                              .layout = span_linear(0, region.size),
                              .flags = number_at(step, roles->flags),
                              .image = {CL_MEM_OBJECT_BUFFER, 1},
                              .is_usm = roles->is_usm,
                              .is_device_only = roles->is_device_only};
    memory->is_fine_grained =
        entity->kind == ENTITY_ALLOCATION && (roles->is_fine_grained || memory->flags & CL_MEM_SVM_FINE_GRAIN_BUFFER);
    if (entity_is(entity, API_TYPE_IMAGE))
        describe_image(script, step, entity);
    else if (!span_is_sound(&memory->layout) || entity->recorded > UINT64_MAX - SPAN_LIMIT)
        script_refuse(script, "makes memory of an impossible size");
    else if (part >= 0)
        place_within(script, entity, entity->parent, region.origin);

    const struct operand *host = function->host >= 0 ? &step->args[function->host] : NULL;
    bool is_lent = host && host->entity && !(memory->flags & CL_MEM_COPY_HOST_PTR);
    memory->is_new =
        memory->root == entity && !memory->is_fine_grained && !trace_call_number(script->call, function->host);
    if (is_lent && host->entity->kind == ENTITY_ALLOCATION && entity_is(entity, API_TYPE_BUFFER))
        place_within(script, entity, host->entity, host->number);
    if (is_lent && host->entity->kind == ENTITY_HOST) {
        memory->host = entity_ref(host->entity);
        memory->host->host.users++;
        memory->host->host.is_lent = true;
    }
}

static struct entity *take_pitch(struct script *script, struct step *step, int position, const char *noun)
{
    struct entity *pitch = entity_new(ENTITY_NUMBER, noun, script->mapping_count);
    pitch->type = &api_types[API_TYPE_SIZE];
    step->args[position] = operand_output(sizeof(size_t));
    operand_link(&step->args[position], step->arena, 0, sizeof(size_t), operand_entity(pitch, 0));
    return pitch;
}

static void describe_mapping(struct script *script, struct step *step, const struct ends *ends)
{
    const struct api_function *function = step->function;
    struct span span;
    if (!ends->source || !span_of_call(function, script->call->values, ends->source->memory->image, &span) ||
        span_bytes(&span) != span_bytes(&ends->source_span)) {
        script_refuse(script, "maps nothing, or rows that overlap");
        return;
    }
    struct entity *mapping = entity_new(ENTITY_MAPPING, "mapping", ++script->mapping_count);
    mapping->recorded = span.address;
    mapping->bytes = span_extent(&span);
    mapping->mapping.of = entity_ref(ends->source);
    mapping->mapping.span = span;
    mapping->mapping.mapped = ends->source_span;
    mapping->mapping.is_writable = number_at(step, script->roles->map_flags) != CL_MAP_READ;
    if (function->host_pitch >= 0) {
        bool has_layers = ends->source->memory->image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
        mapping->mapping.pitches[has_layers] = take_pitch(script, step, function->host_pitch, "row_pitch");
        mapping->mapping.pitches[!has_layers] = take_pitch(script, step, function->host_pitch + 1, "slice_pitch");
    }
    step->args[function->returned] = operand_entity(mapping, 0);
    places_add_mapping(script, mapping);
    entity_unref(mapping);
}

void memories_create(struct script *script, struct step *step, const struct ends *ends)
{
    const struct api_function *function = step->function;
    struct entity *made = function->returned >= 0 ? step->args[function->returned].entity : NULL;
    if (function->returned >= 0 && function->moves == API_MOVES_MAP)
        describe_mapping(script, step, ends);
    if (made &&
        (made->kind == ENTITY_ALLOCATION || entity_is(made, API_TYPE_BUFFER) || entity_is(made, API_TYPE_IMAGE)))
        describe_memory(script, step, made);
}

void memories_use(struct script *script, struct entity *memory)
{
    struct entity *root = memory->memory->root;
    if (!root->memory->is_new)
        return;
    root->memory->is_new = false;
    root->memory->has_pattern = true;
    script_emit_for(script, STEP_FILL, root);
}

static void add_writer(struct script *script, const struct step *step, const struct ends *ends)
{
    const struct memory *target = ends->target->memory;
    struct writer writer = {.seq = script->seq, .function = step->function, .span = ends->target_span, .index = -1};
    writer.scalar = pixel_scalar(target->format, &writer.is_normalized);
    if (ends->source && span_bytes(&ends->source_span) == span_bytes(&ends->target_span)) {
        writer.source = ends->source->memory->root->memory->writers;
        writer.source_span = ends->source_span;
    }
    writers_add(target->root, writer);
}

void memories_transfer(struct script *script, const struct step *step, const struct ends *ends)
{
    const struct entity *mapping = script->roles->mapped >= 0 ? step->args[script->roles->mapped].entity : NULL;
    if (mapping && mapping->mapping.is_writable)
        add_writer(script, step, &(struct ends){.target = mapping->mapping.of, .target_span = mapping->mapping.mapped});
    if (ends->source)
        memories_use(script, ends->source);
    if (!ends->target)
        return;
    struct entity *root = ends->target->memory->root;
    /* A command of a command buffer may never run. */
    if (span_bytes(&ends->target_span) == root->bytes && step->function->event >= 0)
        root->memory->is_new = root->memory->has_pattern = false;
    memories_use(script, ends->target);
    root->memory->has_pattern |= ends->source && ends->source->memory->root->memory->has_pattern;
    add_writer(script, step, ends);
}

void memories_complete(struct script *script, const struct step *step)
{
    const struct api_function *function = step->function;
    struct entity *made = function->returned >= 0 ? step->args[function->returned].entity : NULL;
    if (script->roles->mapped >= 0 && step->args[script->roles->mapped].entity)
        places_remove_mapping(script, step->args[script->roles->mapped].entity);
    if (!made || made->kind != ENTITY_ALLOCATION)
        return;
    allocations_insert(&script->allocations, made);
    memories_use(script, made); /* at once, as a kernel can reach it through a pointer that we do not see */
}
