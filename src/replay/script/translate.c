#include "replay/script/translate.h"

#include "analysis/print_untyped.h"
#include "replay/script/lives.h"
#include "replay/script/places.h"
#include "trace/read/items.h"

static struct operand translate_handle(struct script *script, const struct api_type *type, uint64_t handle)
{
    struct entity *entity = handle ? lives_find(script, type, handle) : NULL;
    return entity ? operand_entity(entity, 0) : operand_number(0);
}

struct operand translate_svm(struct script *script, uint64_t address)
{
    struct entity *allocation = allocations_find(&script->allocations, address);
    if (address && !allocation)
        script_flaw(script, "passes a pointer that is in no SVM allocation. That is system SVM, by which a device can "
                            "reach all of the program's memory");
    return allocation ? operand_entity(allocation, address - allocation->recorded) : operand_number(0);
}

static struct operand translate_given(struct script *script, uint64_t address)
{
    GHashTable *given = script->prelude->given;
    GBytes *bytes = given ? g_hash_table_lookup(given, word_pointer(address)) : NULL;
    if (address && !bytes)
        script_flaw(script, "passes a binary that the trace lacks");
    return bytes ? operand_input(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : operand_number(0);
}

static GHashTable *sync_points_of(struct script *script)
{
    struct entity *buffer =
        translate_handle(script, &api_types[API_TYPE_COMMAND_BUFFER], script->call->values[0].word).entity;
    if (buffer && !buffer->kernel.sync_points)
        buffer->kernel.sync_points = g_hash_table_new_full(NULL, NULL, NULL, entity_unref);
    return buffer ? buffer->kernel.sync_points : NULL;
}

static struct operand translate_sync_point(struct script *script, uint64_t number)
{
    GHashTable *points = sync_points_of(script);
    struct entity *point = points ? g_hash_table_lookup(points, word_pointer(number)) : NULL;
    if (!point)
        script_flaw(script, "waits for a sync point that no command has");
    return operand_entity(point, 0);
}

/* Returns false if the number means the same in every run. */
static bool translate_number(struct script *script, const struct api_type *type, uint64_t number,
                             struct operand *operand)
{
    if (type == &api_types[API_TYPE_SYNC_POINT])
        *operand = translate_sync_point(script, number);
    else if (type == &api_types[API_TYPE_BINARY])
        *operand = translate_given(script, number);
    else if (type->kind == API_KIND_HANDLE)
        *operand = translate_handle(script, type, number);
    else if (type->kind == API_KIND_SVM)
        *operand = translate_svm(script, number);
    else if (type->kind == API_KIND_ADDRESS && number)
        script_flaw(script, "passes a pointer to something that a trace cannot hold, such as a GL context");
    else
        return false;
    return operand->kind != OPERAND_NUMBER && !*script->flaw;
}

static void check_property(struct script *script, const struct api_type *type, const struct item *item)
{
    if (!item->name)
        script_flaw(script, "passes the property 0x%" G_GINT64_MODIFIER "x, which cltap does not know", item->key);
    else if (api_find_member(&api_types[API_TYPE_EXTERNAL_MEMORY_TYPE], item->key) ||
             api_find_member(&api_types[API_TYPE_EXTERNAL_SEMAPHORE_TYPE], item->key) ||
             (item->type->kind == API_KIND_ADDRESS && trace_value_number(item->value)))
        script_flaw(script, "passes %s among its %s, which names something of GL, another API or the program itself",
                    item->name, type->name);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as our types nest */
static void link_items(struct script *script, struct operand *operand, const struct api_type *type,
                       struct trace_value value)
{
    if (type->element == &api_types[API_TYPE_SIZE])
        return;
    struct items items = items_of(type, value);
    for (struct item item; items_next(&items, &item);) {
        struct operand linked = {0};
        if (type->kind == API_KIND_PROPERTIES)
            check_property(script, type, &item);
        if (item.type->kind >= API_KIND_STRING)
            link_items(script, operand, item.type, item.value);
        else if (item.value.word < item.type->size)
            script_flaw(script, "passes a list that is cut off");
        else if (translate_number(script, item.type, trace_value_number(item.value), &linked))
            operand_link(operand, &script->arena, (uint64_t)(item.value.bytes - operand->bytes), item.type->size,
                         linked);
    }
}

static bool takes_object(const struct kernel_param *param)
{
    const char *type = param ? param->type_name : NULL;
    return type &&
           (g_str_has_suffix(type, "*") || g_regex_match_simple("^(image\\dd\\w*|sampler|queue)_t$", type, 0, 0));
}

static bool link_object(struct script *script, struct operand *operand, struct trace_value value)
{
    uint64_t handle = value.word == sizeof handle ? trace_value_number(value) : 0;
    const struct object *object = handle ? argument_object(script->call, value) : NULL;
    if (!object) {
        if (handle && takes_object(argument_param(script->call)))
            script_flaw(script, "passes a kernel an object that no recorded call has made");
        return false;
    }
    struct entity *entity = lives_find(script, object->type, handle);
    if (entity)
        operand_link(operand, &script->arena, 0, sizeof handle, operand_entity(entity, 0));
    return true;
}

/* For bytes whose type says nothing of what they hold. */
static void link_untyped(struct script *script, struct operand *operand, const struct api_type *type,
                         struct trace_value value)
{
    if (type->kind == API_KIND_ARGUMENT && link_object(script, operand, value))
        return;
    size_t at = 0;
    for (struct entity *each = NULL;
         (each = allocations_next_pointer(&script->allocations, value.bytes, value.word, 0, &at)); at += 8)
        operand_link(operand, &script->arena, at, 8,
                     operand_entity(each, word_load(value.bytes + at, 8) - each->recorded));
}

struct operand translate_memory(struct script *script, const struct api_type *type, struct trace_value value)
{
    struct operand operand = operand_input(value.bytes, value.word);
    bool is_untyped = type->kind == API_KIND_ARGUMENT || type->kind == API_KIND_BYTES;
    (is_untyped ? link_untyped : link_items)(script, &operand, type, value);
    return operand;
}

static uint64_t count_of(const struct script *script, const struct api_field *field)
{
    return field->count < 0 ? field->limit : trace_call_number(script->call, field->count);
}

static bool has_terminator(const struct api_type *type, struct trace_value value)
{
    size_t count = value.word / sizeof(uint64_t);
    size_t key = 0;
    while (key < count && word_at(value.bytes, key) != 0)
        key += api_property_words(type, value.bytes + key * sizeof(uint64_t), count - key);
    return key < count;
}

ALWAYS_INLINE bool has_all_elements(const struct script *script, const struct api_field *field,
                                    struct trace_value value)
{
    uint64_t count = count_of(script, field);
    return count <= field->limit && value.word == count * field->unit;
}

static bool is_whole(const struct script *script, const struct api_field *field, struct trace_value value)
{
    if (field->passing == API_IN_PROPERTIES)
        return has_terminator(field->type, value);
    if (field->passing == API_IN_STRING || field->passing == API_IN_STRINGS)
        return value.word < API_COUNT_LIMIT;
    if (field->passing == API_HOOKED)
        return value.word <= sizeof(cl_float4);
    return has_all_elements(script, field, value);
}

static struct operand translate_strings(struct script *script, struct step *step, const struct api_field *field,
                                        struct trace_value value)
{
    uint64_t count = count_of(script, field);
    if (count > value.word) {
        script_flaw(script, "passes more strings than the trace has");
        return operand_number(0);
    }
    size_t bytes = count * sizeof(void *);
    struct operand list = operand_input(memset(arena_take(step->arena, bytes), 0, bytes), bytes);
    struct items items = items_of(field->type, value);
    for (uint64_t i = 0; i < count; i++) {
        struct item item;
        if (!items_next(&items, &item) || (!item.value.bytes && item.value.word))
            script_flaw(script, "passes more strings than the trace has");
        else if (item.value.bytes)
            operand_link(&list, step->arena, i * sizeof(void *), sizeof(void *),
                         operand_input(item.value.bytes, item.value.word));
    }
    return list;
}

static struct operand translate_answer(struct script *script, int i, struct trace_value value)
{
    const struct api_type *type = trace_call_type(script->call, i);
    uint64_t key = trace_call_number(script->call, script->call->function->fields[i].selector);
    if (type == &api_types[API_TYPE_BYTES] || key == 0x5002 /* CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT */)
        script_flaw(script, "passes information of the kind 0x%" G_GINT64_MODIFIER "x, which may hold addresses", key);
    if ((key == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM || key == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM_ARM) &&
        trace_value_number(value))
        script_flaw(script, "switches on system SVM, by which a device can reach all of the program's memory");
    return translate_memory(script, type, value);
}

static struct operand translate_input(struct script *script, struct step *step, int i)
{
    const struct api_field *field = &step->function->fields[i];
    struct trace_value value = script->call->values[i];
    if (!value.bytes && !value.word && (script->call->is_finished || !(script->call->layout->exit_fields >> i & 1)))
        return operand_number(0);
    if (!value.bytes || !is_whole(script, field, value)) {
        script_flaw(script, "passes a %s that the trace does not have in full", field->name);
        return operand_number(0);
    }
    if (field->passing == API_IN_STRINGS)
        return translate_strings(script, step, field, value);
    if (field->passing == API_HOOKED) { /* a colour, of which the driver may read all four parts */
        uint8_t *color = memset(arena_take(step->arena, sizeof(cl_float4)), 0, sizeof(cl_float4));
        return operand_input(memcpy(color, value.bytes, value.word), sizeof(cl_float4));
    }
    return field->selector >= 0 ? translate_answer(script, i, value) : translate_memory(script, field->type, value);
}

static struct entity *create(struct script *script, const struct api_type *type, uint64_t number)
{
    if (type != &api_types[API_TYPE_SYNC_POINT])
        return number ? lives_create(script, type, number) : NULL;
    GHashTable *points = sync_points_of(script);
    struct entity *point = points ? entity_new(ENTITY_NUMBER, type->name, ++script->sync_point_count) : NULL;
    if (point && g_hash_table_contains(points, word_pointer(number))) {
        entity_unref(point);
        return g_hash_table_lookup(points, word_pointer(number));
    }
    if (point) {
        point->type = type;
        g_hash_table_insert(points, word_pointer(number), point);
    }
    return point;
}

static void translate_output(struct script *script, struct operand *operand, const struct api_field *field,
                             struct trace_value value)
{
    uint64_t count = count_of(script, field);
    if (!value.bytes && !value.word)
        return;
    if (count > field->limit || count * field->unit > API_COUNT_LIMIT) {
        script_flaw(script, "has room for too much in %s", field->name);
        return;
    }
    operand->kind = OPERAND_OUTPUT;
    operand->number = count * field->unit;
    const struct api_type *type = field->type->element ? field->type->element : field->type;
    bool creates = value.bytes && (field->creates || type == &api_types[API_TYPE_SYNC_POINT]);
    for (uint64_t at = 0; creates && at + type->size <= word_min(value.word, operand->number); at += type->size) {
        struct entity *entity = create(script, type, word_load(value.bytes + at, type->size));
        if (entity)
            operand_link(operand, &script->arena, at, type->size, operand_entity(entity, 0));
    }
}

static struct operand translate_word(struct script *script, const struct step *step, int i)
{
    const struct api_function *function = step->function;
    const struct api_type *type = function->fields[i].type;
    uint64_t word = trace_call_number(script->call, i) & word_mask(type->size);
    struct operand operand = operand_number(word);
    if (!word || i == function->host)
        return operand_number(0);
    if (i > 0 && function->fields[i - 1].passing == API_IN_CALLBACK) /* user data; an error without its callback */
        return operand_number(trace_call_number(script->call, i - 1) ? 0 : 1);
    if (i == script->roles->il)
        return translate_given(script, word);
    if (i == script->roles->mapped) {
        struct entity *mapping = places_mapping_at(script, step->args[i - 1].entity, word);
        if (!mapping)
            script_flaw(script, "passes a pointer that no map of that object has returned");
        return mapping ? operand_entity(mapping, 0) : operand_number(0);
    }
    if (type->kind == API_KIND_SVM && function->moves == API_MOVES_COPY)
        return translate_copied(script, word);
    translate_number(script, type, word, &operand);
    return operand;
}

/* Without their callbacks, a build has ended when it returns, and the driver frees SVM itself. */
static struct operand translate_callback(const struct api_type *type, uint64_t word)
{
    bool is_kept = word && type->callback != API_build_callback && type->callback != API_svm_free_callback;
    return (struct operand){.kind = is_kept ? OPERAND_CALLBACK : OPERAND_NUMBER};
}

static struct operand translate_field(struct script *script, struct step *step, int i)
{
    const struct api_field *field = &step->function->fields[i];
    struct entity *made = NULL;
    switch (field->passing) {
    case API_IN_WORD:
        return translate_word(script, step, i);
    case API_IN_CALLBACK:
        return translate_callback(field->type, trace_call_number(script->call, i));
    case API_IN_MEMORY:
    case API_IN_STRING:
    case API_IN_STRINGS:
    case API_IN_PROPERTIES:
    case API_LATE:
    case API_HOOKED:
        return translate_input(script, step, i);
    case API_OUT_STATUS:
        return operand_output(sizeof(cl_int));
    case API_RETURNED:
        made = field->creates ? create(script, field->type, trace_call_number(script->call, i)) : NULL;
        break;
    case API_OUT:
    case API_OUT_ALWAYS:
    case API_OUT_EVENT:
    case API_FACTS:
    case API_TIMES:
        break;
    }
    return made ? operand_entity(made, 0) : operand_number(0);
}

/* The usual fields, in place: to return an operand costs more than to make one. It is zeros so far. */
ALWAYS_INLINE bool translate_quickly(struct script *script, struct operand *operand, const struct api_field *field,
                                     enum shape shape, const struct trace_value *value)
{
    if (shape == SHAPE_NUMBER && !value->bytes) {
        operand->number = value->word & word_mask(field->type->size);
    } else if (shape == SHAPE_HANDLE && !value->bytes && value->word) {
        operand->entity = lives_find(script, field->type, value->word);
        operand->kind = operand->entity ? OPERAND_ENTITY : OPERAND_NUMBER;
    } else if (value->bytes &&
               (shape == SHAPE_ARGUMENT ||
                (shape == SHAPE_LIST && field->type->element == &api_types[API_TYPE_SIZE])) &&
               has_all_elements(script, field, *value)) {
        operand->kind = OPERAND_INPUT;
        operand->bytes = value->bytes;
        operand->number = value->word;
        if (shape == SHAPE_ARGUMENT && value->word >= sizeof(void *))
            link_untyped(script, operand, field->type, *value);
    } else if (shape == SHAPE_OUTPUT) {
        translate_output(script, operand, field, *value);
    } else {
        return shape == SHAPE_NONE || (shape == SHAPE_LIST && !value->bytes && !value->word);
    }
    return true;
}

/* Returns false if it has done the whole call. */
__attribute__((noinline)) static bool translate_slowly(struct script *script, struct step *step, int i)
{
    const struct api_field *field = &step->function->fields[i];
    if (field->type == &api_types[API_TYPE_MUTABLE_CONFIG_ARRAY]) {
        translate_mutable(script, step, script->call->values[i]);
        return false;
    }
    step->args[i] = translate_field(script, step, i);
    return true;
}

void translate_call(struct script *script, struct step *step)
{
    const struct api_function *function = step->function;
    const struct api_field *fields = function->fields;
    const struct trace_value *values = script->call->values;
    const enum shape *shapes = script->roles->shapes;
    for (int i = 0, count = function->field_count; i < count; i++)
        if (!translate_quickly(script, &step->args[i], &fields[i], shapes[i], &values[i]) &&
            !translate_slowly(script, step, i))
            return;
    if (script->roles->lengths >= 0) /* each string gets a NUL */
        step->args[script->roles->lengths] = operand_number(0);
    uint64_t pointer = trace_call_number(script->call, function->host);
    if (pointer && !*script->flaw)
        step->args[function->host] = translate_host(script, step, pointer);
}
