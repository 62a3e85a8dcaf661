/* The way back from the description's `mutable_config` records to structures that point to one another. */
#include "api/mutable.h"
#include "replay/script/lives.h"
#include "replay/script/translate.h"
#include "trace/read/items.h"

enum { COMMAND, FIRST_LIST, WORK_DIM = FIRST_LIST + 3, FIRST_RANGE, CONFIG_MEMBERS = FIRST_RANGE + 3 };
enum { KEY, SIZE, VALUE, ITEM_MEMBERS };

static size_t count_values(struct trace_value list)
{
    size_t count = 0;
    for (struct cursor rest = trace_value_open(list); rest.at < rest.end; trace_value_take(&rest))
        count++;
    return count;
}

static void take_members(struct script *script, struct cursor *records, struct trace_value *members, size_t count)
{
    struct cursor rest = trace_value_open(trace_value_take(records));
    for (size_t i = 0; i < count; i++)
        members[i] = trace_value_take(&rest);
    if (rest.at != rest.end)
        script_flaw(script, "passes a structure that cltap does not know");
}

static struct operand new_zeros(struct script *script, size_t bytes, void **zeros)
{
    *zeros = memset(arena_take(&script->arena, bytes), 0, bytes);
    return operand_input(*zeros, bytes);
}

static struct operand translate_value(struct script *script, size_t which, const struct trace_value *members)
{
    static const enum api_type_id types[] = {API_TYPE_ARGUMENT, API_TYPE_SVM, API_TYPE_BYTES};
    struct trace_value value = members[VALUE];
    if (which == MUTABLE_SVM_LIST)
        return translate_svm(script, trace_value_number(value));
    if (value.bytes && value.word == trace_value_number(members[SIZE]))
        return translate_memory(script, &api_types[types[which]], value);
    if (value.bytes || value.word)
        script_flaw(script, "passes a value that the trace does not have in full");
    return operand_number(0);
}

static struct operand translate_items(struct script *script, size_t which, struct trace_value list, cl_uint *count)
{
    struct mutable_item *items = NULL;
    *count = (cl_uint)count_values(list);
    struct operand operand = new_zeros(script, *count * sizeof *items, (void **)&items);
    struct cursor records = trace_value_open(list);
    for (size_t i = 0; i < *count; i++) {
        struct trace_value members[ITEM_MEMBERS];
        take_members(script, &records, members, ITEM_MEMBERS);
        items[i].key = (cl_uint)trace_value_number(members[KEY]);
        items[i].size = trace_value_number(members[SIZE]);
        operand_link(&operand, &script->arena, i * sizeof *items + offsetof(struct mutable_item, value), sizeof(void *),
                     translate_value(script, which, members));
    }
    return *count ? operand : operand_number(0);
}

static struct operand translate_config(struct script *script, struct cursor *records)
{
    struct trace_value members[CONFIG_MEMBERS];
    struct mutable_config *config = NULL;
    struct operand operand = new_zeros(script, sizeof *config, (void **)&config);
    take_members(script, records, members, CONFIG_MEMBERS);
    struct entity *command = lives_find(script, &api_types[API_TYPE_COMMAND], trace_value_number(members[COMMAND]));
    if (command)
        operand_link(&operand, &script->arena, 0, sizeof(void *), operand_entity(command, 0));
    config->work_dim = (cl_uint)trace_value_number(members[WORK_DIM]);
    for (size_t i = 0; i < COUNT_OF(config->item_lists); i++)
        operand_link(&operand, &script->arena, offsetof(struct mutable_config, item_lists) + i * sizeof(void *),
                     sizeof(void *), translate_items(script, i, members[FIRST_LIST + i], &config->item_counts[i]));
    for (size_t i = 0; i < COUNT_OF(config->ranges); i++) {
        struct trace_value range = members[FIRST_RANGE + i];
        if (!range.bytes && !range.word)
            continue;
        if (!range.bytes || config->work_dim == 0 || range.word != config->work_dim * sizeof(size_t))
            script_flaw(script, "passes a range that the trace does not have in full");
        operand_link(&operand, &script->arena, offsetof(struct mutable_config, ranges) + i * sizeof(void *),
                     sizeof(void *), operand_input(range.bytes, range.word));
    }
    return operand;
}

void translate_mutable(struct script *script, struct step *step, struct trace_value configs)
{
    enum { COUNT = 1, TYPES, CONFIGS };
    _Static_assert(MUTABLE_DISPATCH_CONFIG == 0, "the types are zeros");
    size_t count = count_values(configs);
    void *zeros = NULL;
    if (!script_has_succeeded(script))
        script_flaw(script, "has structures that the trace may not have in full");
    step->function = &api_functions[API_clUpdateMutableCommandsKHR];
    step->args[COUNT] = operand_number(count);
    step->args[TYPES] = count ? new_zeros(script, count * sizeof(cl_uint), &zeros) : operand_number(0);
    step->args[CONFIGS] = count ? new_zeros(script, count * sizeof(void *), &zeros) : operand_number(0);
    struct cursor records = trace_value_open(configs);
    for (size_t i = 0; i < count && !*script->flaw; i++)
        operand_link(&step->args[CONFIGS], step->arena, i * sizeof(void *), sizeof(void *),
                     translate_config(script, &records));
}
