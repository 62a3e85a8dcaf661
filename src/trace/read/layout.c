#include "trace/read/layout.h"

enum { MOST_LAYOUTS = 4 * TRACE_MAX_FUNCTIONS, LONGEST_NAME = 4096 };

struct entry {
    struct layout layout;
    struct api_function function; /* as the trace has it */
    struct api_field fields[TRACE_MAX_FIELDS];
    unsigned wires[TRACE_MAX_FIELDS];
};

void layouts_init(struct layouts *layouts)
{
    layouts->by_definition = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
    layouts->names = g_string_chunk_new(1024);
}

void layouts_finish(struct layouts *layouts)
{
    g_hash_table_unref(layouts->by_definition);
    g_string_chunk_free(layouts->names);
}

char *layout_plain_name(struct trace_value name)
{
    char *copy = name.bytes ? g_strndup((const char *)name.bytes, word_min(name.word, LONGEST_NAME)) : g_strdup("");
    return g_strcanon(copy, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_ *$.,:+-/@()[]<>", '?');
}

void layout_replace_name(char **name, struct trace_value text)
{
    g_free(*name);
    *name = layout_plain_name(text);
}

static const char *take_name(struct layouts *layouts, struct cursor *cursor)
{
    g_autofree char *name = layout_plain_name(trace_value_take(cursor));
    return g_string_chunk_insert_const(layouts->names, name);
}

static void take_field(struct layouts *layouts, struct cursor *cursor, struct entry *entry)
{
    int8_t i = (int8_t)entry->function.field_count++;
    entry->wires[i] = (unsigned)cursor_varint(cursor);
    const char *name = take_name(layouts, cursor);
    const struct api_type *type = api_find_type(take_name(layouts, cursor));
    if (!type)
        type = &api_types[entry->wires[i] & TRACE_WIRE_MEMORY ? API_TYPE_BYTES : API_TYPE_HEX64];
    entry->fields[i] = (struct api_field){.name = name, .type = type, .count = -1, .written = -1, .selector = -1};
    if (i >= entry->function.param_count && strcmp(name, "returned") == 0)
        entry->function.returned = i;
    if (i >= entry->function.param_count && strcmp(name, "times") == 0)
        entry->function.times = i;
}

static bool take_function(struct layouts *layouts, struct cursor cursor, struct entry *entry)
{
    uint64_t flags = cursor_varint(&cursor);
    const char *name = take_name(layouts, &cursor);
    uint64_t param_count = cursor_varint(&cursor);
    entry->layout.is_hidden = flags & TRACE_HIDDEN;
    entry->function = (struct api_function){.name = name,
                                            .groups = "",
                                            .id = API_FUNCTION_COUNT,
                                            .fields = entry->fields,
                                            .param_count = (uint8_t)param_count,
                                            .queue = -1,
                                            .event = -1,
                                            .kernel = -1,
                                            .arg_index = -1,
                                            .blocking = -1,
                                            .extent = -1,
                                            .image = -1,
                                            .freed = -1,
                                            .host = -1,
                                            .host_origin = -1,
                                            .host_pitch = -1,
                                            .returned = -1,
                                            .facts = -1,
                                            .times = -1,
                                            .has_status = flags & TRACE_HAS_STATUS,
                                            .is_callback = flags & TRACE_IS_CALLBACK};
    while (cursor.at < cursor.end && entry->function.field_count < TRACE_MAX_FIELDS)
        take_field(layouts, &cursor, entry);
    return cursor.at == cursor.end && param_count <= entry->function.field_count;
}

/* Parameters keep their position for ever, as they are OpenCL's. The other fields go by name. */
static uint8_t match_field(const struct api_function *ours, const struct entry *entry, uint8_t i)
{
    if (i < ours->param_count)
        return i;
    for (uint8_t j = ours->param_count; j < ours->field_count; j++)
        if (strcmp(ours->fields[j].name, entry->fields[i].name) == 0)
            return j;
    return LAYOUT_SPARE_VALUE;
}

static void mark_field(struct layout *layout, uint8_t value, unsigned wire)
{
    const struct api_function *function = layout->function;
    const struct api_field *field = &function->fields[value];
    if (field->type == &api_types[API_TYPE_EVENT_CALLBACK] || field->type == &api_types[API_TYPE_MEM_DESTRUCTOR])
        layout->callback_step = 1;
    if (function->id == API_event_callback || function->id == API_mem_destructor)
        layout->callback_step = -1;
    layout->changes_objects |= field->creates || (int8_t)value == function->facts || function->freed >= 0 ||
                               function->retains || function->releases || layout->callback_step != 0;
    layout->exit_fields |= (uint32_t)((wire & TRACE_WIRE_EXIT) != 0) << value;
    layout->memory_fields |= (uint32_t)(wire & TRACE_WIRE_MEMORY) << value;
    layout->created_fields |= (uint32_t)field->creates << value;
    layout->mentioned_fields |= (uint32_t)(field->type->holds_handles && !field->creates) << value;
}

void layout_init(struct layout *layout, const struct api_function *function)
{
    *layout = (struct layout){.function = function, .number = function->id};
    for (uint8_t i = 0; i < function->field_count; i++)
        mark_field(layout, i, trace_wire(function->fields[i].passing));
}

static void match_function(struct entry *entry)
{
    const struct api_function *ours = api_find_function(entry->function.name, NULL);
    while (ours && ours->param_count != entry->function.param_count)
        ours = api_find_function(entry->function.name, ours);
    struct layout *layout = &entry->layout;
    layout->function = ours = ours ? ours : &entry->function;
    uint64_t matched = 0;
    for (uint8_t i = 0; i < entry->function.field_count; i++) {
        bool is_exit = entry->wires[i] & TRACE_WIRE_EXIT;
        struct layout_part *part = is_exit ? &layout->exit : &layout->entry;
        uint8_t value = match_field(ours, entry, i);
        part->fields[part->count++] =
            (struct layout_field){(uint16_t)(value * sizeof(struct trace_value)), entry->wires[i] & TRACE_WIRE_MEMORY};
        if (value != LAYOUT_SPARE_VALUE) {
            matched |= UINT64_C(1) << value;
            mark_field(layout, value, entry->wires[i]);
        }
    }
    layout->entry.fields[layout->entry.count].offset = layout->exit.fields[layout->exit.count].offset = LAYOUT_END;
    layout->is_partial = matched != (UINT64_C(1) << ours->field_count) - 1;
}

const struct layout *layouts_find(struct layouts *layouts, struct trace_value definition)
{
    g_autoptr(GBytes) key = g_bytes_new(definition.bytes, definition.bytes ? definition.word : 0);
    struct entry *entry = g_hash_table_lookup(layouts->by_definition, key);
    if (entry)
        return &entry->layout;
    entry = g_new0(struct entry, 1);
    entry->layout.number = g_hash_table_size(layouts->by_definition);
    if (entry->layout.number >= MOST_LAYOUTS || !take_function(layouts, trace_value_open(definition), entry)) {
        g_free(entry);
        return NULL;
    }
    match_function(entry);
    g_hash_table_insert(layouts->by_definition, g_bytes_ref(key), entry);
    return &entry->layout;
}
