#include "replay/extract/expression.h"

#include "api/spelling.h"
#include "replay/extract/declarations.h"
#include "replay/extract/literal.h"
#include "trace/read/items.h"

#include <inttypes.h>

/* One argument. */
struct spelling {
    struct reproducer *reproducer;
    GString *to;
    const struct step *step;
    const struct operand *operand;
    GHashTable *links; /* by offset */
};

static void add_flags(struct listing *listing, GString *to, const struct api_type *type, uint64_t bits)
{
    const char *separator = "";
    for (const struct api_member *flag = type->members; flag < type->members + type->member_count; flag++) {
        if (flag->value && (bits & flag->value) == flag->value) {
            g_string_append_printf(to, "%s%s", separator, declarations_add_constant(listing, type, flag));
            bits &= ~flag->value;
            separator = " | ";
        }
    }
    if (bits || !*separator)
        g_string_append_printf(to, "%s%#" PRIx64, separator, bits);
}

void expression_add_number(struct reproducer *reproducer, GString *to, const struct api_type *type, uint64_t number)
{
    const struct api_member *constant = type->kind == API_KIND_ENUM ? api_find_member(type, number) : NULL;
    bool is_pointer = type->kind >= API_KIND_ADDRESS && type->kind != API_KIND_ENUM && type->kind != API_KIND_FLAGS;
    if (constant)
        g_string_append(to, declarations_add_constant(&reproducer->listing, type, constant));
    else if (type->kind == API_KIND_FLAGS)
        add_flags(&reproducer->listing, to, type, number);
    else if (is_pointer)
        g_string_append_printf(to, number ? "(void *)%" PRIu64 : "NULL", number);
    else if (type->kind == API_KIND_UNSIGNED)
        literal_unsigned(to, number);
    else if (strcmp(api_spell(type), "cl_int") == 0)
        literal_signed(to, (cl_int)number);
    else
        g_string_append_printf(to, "%#" PRIx64, number);
}

void expression_add_entity(struct reproducer *reproducer, GString *to, struct entity *entity, uint64_t offset)
{
    g_string_append(to, reproducer_name(reproducer, entity));
    if (offset)
        g_string_append_printf(to, " %c %" PRIu64, (int64_t)offset < 0 ? '-' : '+',
                               (int64_t)offset < 0 ? -offset : offset);
}

static void add_file(const struct spelling *spelling, const struct operand *operand, const char *suffix)
{
    const struct step *step = spelling->step;
    struct entity *program = step->function->returned >= 0 ? step->args[step->function->returned].entity : NULL;
    const char *stem = program ? reproducer_name(spelling->reproducer, program) : "refused";
    g_string_append_printf(spelling->to, "read_file(\"%s\")",
                           reproducer_add_file(spelling->reproducer, stem, suffix, operand->bytes, operand->number));
}

/* The linked operands, by their offsets. */
static GHashTable *index_links(const struct operand *operand)
{
    GHashTable *links = g_hash_table_new(NULL, NULL);
    for (struct link *link = operand->links; link; link = link->next)
        g_hash_table_insert(links, word_pointer(link->offset), &link->operand);
    return links;
}

/* For a structure that we have no declaration of. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the structures that the script builds */
static void add_words(struct reproducer *reproducer, GString *to, const struct operand *operand)
{
    if (operand->kind == OPERAND_ENTITY) {
        expression_add_entity(reproducer, to, operand->entity, operand->number);
    } else if (operand->kind != OPERAND_INPUT) {
        literal_unsigned(to, operand->number);
    } else if (!operand->links) {
        literal_bytes(to, operand->bytes, operand->number, NULL);
    } else {
        g_autoptr(GHashTable) links = index_links(operand);
        for (size_t at = 0; at < operand->number; at += 8) {
            g_string_append(to, at ? ", " : "(uintptr_t[]){");
            const struct operand *linked = g_hash_table_lookup(links, word_pointer(at));
            if (linked) {
                add_words(reproducer, g_string_append(to, "(uintptr_t)("), linked);
                g_string_append_c(to, ')');
            } else {
                literal_unsigned(to, word_load(operand->bytes + at, operand->number - at));
            }
        }
        g_string_append_c(to, '}');
    }
}

/* The link at that place of the argument's bytes, or NULL. */
static const struct operand *linked_at(const struct spelling *spelling, const uint8_t *at)
{
    return g_hash_table_lookup(spelling->links, word_pointer((uint64_t)(at - spelling->operand->bytes)));
}

/* `list` is the property list that it is in, or NULL. */
static void add_item(const struct spelling *spelling, const struct api_type *type, struct trace_value value,
                     const struct api_type *list)
{
    const struct operand *linked = linked_at(spelling, value.bytes);
    if (linked && linked->kind == OPERAND_INPUT) {
        add_file(spelling, linked, ".bin");
        if (!spelling->reproducer->has_binary && spelling->step->status == CL_SUCCESS) {
            spelling->reproducer->has_binary = true;
            message(
                "the trace has a program only as a binary, which other drivers cannot load; to get its source, "
                "record again with the program's own cache of binaries empty or off (PyOpenCL: PYOPENCL_NO_CACHE=1)");
        }
    } else if (linked && linked->entity) {
        if (list)
            g_string_append_printf(spelling->to, "(%s)", api_spell(list));
        expression_add_entity(spelling->reproducer, spelling->to, linked->entity, linked->number);
    } else {
        bool is_named = type->kind == API_KIND_ENUM || type->kind == API_KIND_FLAGS;
        expression_add_number(spelling->reproducer, spelling->to, list && !is_named ? &api_types[API_TYPE_ULONG] : type,
                              trace_value_number(value));
    }
}

static void add_properties(const struct spelling *spelling, const struct api_type *type, struct trace_value value)
{
    GString *to = spelling->to;
    g_string_append_printf(to, "(%s[]){", api_spell(type));
    struct items items = items_of(type, value);
    for (struct item item; items_next(&items, &item); g_string_append(to, ", ")) {
        const struct api_member *key = api_find_member(type, item.key);
        if (key)
            g_string_append_printf(to, "%s, ", declarations_add_constant(&spelling->reproducer->listing, type, key));
        else
            g_string_append_printf(to, "%#" PRIx64 ", ", item.key);
        if (!key || !key->is_list) {
            add_item(spelling, item.type, item.value, type);
            continue;
        }
        struct items inner = items_of(item.type, item.value);
        for (struct item element; items_next(&inner, &element); g_string_append(to, ", "))
            add_item(spelling, element.type, element.value, type);
        g_string_append_printf(to, "%d", key->list_end);
    }
    g_string_append(to, "0}");
}

static void add_struct(const struct spelling *spelling, const struct api_type *type, struct trace_value value)
{
    g_string_append_printf(spelling->to, "&(%s){", api_spell(type));
    const char *separator = "";
    struct items items = items_of(type, value);
    for (struct item item; items_next(&items, &item);) {
        if (*separator && !trace_value_number(item.value) && !linked_at(spelling, item.value.bytes))
            continue;
        g_string_append_printf(spelling->to, "%s.%s = ", separator, item.name);
        add_item(spelling, item.type, item.value, NULL);
        separator = ", ";
    }
    g_string_append_c(spelling->to, '}');
}

static void add_strings(const struct spelling *spelling, struct trace_value value, bool are_sources)
{
    g_string_append(spelling->to, "(const char *[]){");
    for (size_t at = 0; at < value.word; at += sizeof(void *)) {
        const struct operand *string = linked_at(spelling, value.bytes + at);
        g_string_append(spelling->to, at ? ", " : "");
        if (!string)
            g_string_append(spelling->to, "NULL");
        else if (are_sources)
            add_file(spelling, string, ".cl");
        else
            literal_string(spelling->to, (const char *)string->bytes, string->number);
    }
    g_string_append(spelling->to, value.word ? "}" : "NULL}");
}

static void add_array(const struct spelling *spelling, const struct api_type *element, struct trace_value value)
{
    const struct operand *first = linked_at(spelling, value.bytes);
    if (value.word == element->size && first && first->entity && element->kind != API_KIND_SVM) {
        g_string_append_printf(spelling->to, "&%s", reproducer_name(spelling->reproducer, first->entity));
        return;
    }
    g_string_append_printf(spelling->to, "(%s[]){", api_spell(element));
    for (size_t at = 0; at + element->size <= value.word; at += element->size) {
        g_string_append(spelling->to, at ? ", " : "");
        add_item(spelling, element, (struct trace_value){value.bytes + at, element->size}, NULL);
    }
    g_string_append(spelling->to, value.word < element->size ? "0}" : "}");
}

static const struct entity *subject_at(const struct step *step, int position)
{
    return position >= 0 ? step->args[position].entity : NULL;
}

/* OpenCL C's name for the type of a kernel's argument, or NULL. */
static const char *argument_type(const struct step *step)
{
    const struct entity *kernel = subject_at(step, step->function->kernel);
    int8_t index = step->function->arg_index;
    const struct kernel_param *param =
        kernel && index >= 0 ? entity_param(kernel, (int)step->args[index].number) : NULL;
    return param ? param->type_name : NULL;
}

static bool is_object(const struct operand *operand)
{
    return operand->links && operand->number == sizeof(void *) && operand->links->operand.entity &&
           operand->links->operand.entity->kind == ENTITY_OBJECT;
}

static void add_untyped(const struct spelling *spelling, const struct api_type *type)
{
    const struct operand *operand = spelling->operand;
    const char *name = type->kind == API_KIND_ARGUMENT ? argument_type(spelling->step) : NULL;
    if (is_object(operand))
        g_string_append_printf(spelling->to, "&%s", reproducer_name(spelling->reproducer, operand_subject(operand)));
    else if (operand->links)
        add_words(spelling->reproducer, spelling->to, operand);
    else if (name && g_str_has_suffix(name, "*") && operand->number == sizeof(cl_mem) && !word_at(operand->bytes, 0))
        g_string_append(spelling->to, "&(cl_mem){NULL}");
    else
        literal_bytes(spelling->to, operand->bytes, operand->number, name);
}

static void add_input(const struct spelling *spelling, const struct api_field *field)
{
    const struct step *step = spelling->step;
    struct trace_value value = {spelling->operand->bytes, spelling->operand->number};
    const struct api_member *query = field->selector < 0 ? NULL
                                                         : api_find_member(step->function->fields[field->selector].type,
                                                                           step->args[field->selector].number);
    const struct api_type *type = query && query->type ? query->type : field->type;
    if (field->passing == API_IN_STRINGS)
        add_strings(spelling, value, field->written >= 0);
    else if (type->kind == API_KIND_STRING)
        literal_string(spelling->to, (const char *)value.bytes, strnlen((const char *)value.bytes, value.word));
    else if (type->kind == API_KIND_ADDRESS)
        add_file(spelling, spelling->operand, ".spv");
    else if (type->kind == API_KIND_PROPERTIES)
        add_properties(spelling, type, value);
    else if (type->kind == API_KIND_STRUCT)
        add_struct(spelling, type, value);
    else if (type->element && type->element->kind == API_KIND_RECORD)
        add_words(spelling->reproducer, g_string_append(spelling->to, "(void *)"), spelling->operand);
    else if (type->element || type->kind < API_KIND_STRING)
        add_array(spelling, type->element ? type->element : type, value);
    else
        add_untyped(spelling, type);
}

static void add_word(struct reproducer *reproducer, GString *to, const struct step *step, int position)
{
    const struct api_function *function = step->function;
    const struct api_field *field = &function->fields[position];
    const struct operand *operand = &step->args[position];
    bool is_last = position + 1 == function->param_count;
    if (field->passing != API_IN_WORD)
        g_string_append(to, "NULL");
    else if (!is_last && field[1].count == position && field[1].type->kind == API_KIND_ARGUMENT &&
             is_object(operand + 1))
        g_string_append_printf(to, "sizeof(%s)", api_spell(operand_subject(operand + 1)->type));
    else
        expression_add_number(reproducer, to, field->type, operand->number);
}

void expression_add_argument(struct reproducer *reproducer, GString *to, const struct step *step, int position)
{
    const struct api_field *field = &step->function->fields[position];
    const struct operand *operand = &step->args[position];
    g_autoptr(GHashTable) links = NULL;
    switch (operand->kind) {
    case OPERAND_NUMBER:
    case OPERAND_OUTPUT:
        add_word(reproducer, to, step, position);
        break;
    case OPERAND_ENTITY:
        expression_add_entity(reproducer, to, operand->entity, operand->number);
        break;
    case OPERAND_CALLBACK:
        g_string_append(to, declarations_add_callback(&reproducer->listing, field->type));
        break;
    case OPERAND_INPUT:
        links = index_links(operand);
        add_input(&(struct spelling){reproducer, to, step, operand, links}, field);
        break;
    }
}
