#include "replay/script/programs.h"

#include "replay/origin.h"
#include "trace/read/items.h"

static GBytes *find_replacement(const struct script *script, const struct entity *program)
{
    GHashTable *replacements = script->options->replacements;
    return replacements ? g_hash_table_lookup(replacements, word_pointer(program->number)) : NULL;
}

static struct operand list_of_one(struct step *step, struct operand only)
{
    static const void *const none;
    struct operand list = operand_input(&none, sizeof none);
    operand_link(&list, step->arena, 0, sizeof none, only);
    return list;
}

/* Makes the step a clCreateProgramWithSource of one string. */
static void create_from(struct script *script, struct step *step, struct entity *program, struct origin origin)
{
    enum { CONTEXT, COUNT, STRINGS, LENGTHS, ERRCODE, RETURNED };
    program->origin = origin_new(origin);
    GBytes *source = g_hash_table_lookup(script->survey->sources, word_pointer(program->number));
    source = source ? source : origin.source;
    size_t size = g_bytes_get_size(source);
    step->function = &api_functions[API_clCreateProgramWithSource];
    step->args[COUNT] = operand_number(1);
    step->args[STRINGS] = list_of_one(step, operand_input(size ? g_bytes_get_data(source, NULL) : "", size));
    step->args[LENGTHS] = operand_number(0);
    step->args[ERRCODE] = operand_output(sizeof(cl_int));
    step->args[RETURNED] = operand_entity(program, 0);
}

/* Programs count the NUL of a string in its length at times. */
static GBytes *join_strings(const struct trace_call *call, int strings)
{
    GByteArray *source = g_byte_array_new();
    struct items items = items_of(call->function->fields[strings].type, call->values[strings]);
    for (struct item item; items_next(&items, &item);)
        if (item.value.bytes)
            g_byte_array_append(source, item.value.bytes,
                                (guint)strnlen((const char *)item.value.bytes, item.value.word));
    return g_byte_array_free_to_bytes(source);
}

static const struct origin *find_origin(const struct script *script, const struct operand *binaries)
{
    const struct origin *origin = NULL;
    for (const struct link *link = binaries->links; link && !origin; link = link->next) {
        struct digest digest = hash_digest(link->operand.bytes, link->operand.number);
        g_autoptr(GBytes) key = g_bytes_new_static(&digest, sizeof digest);
        origin = g_hash_table_lookup(script->survey->origins, key);
    }
    return origin;
}

static void check_lengths(struct script *script, const struct step *step, int binaries)
{
    const struct operand *lengths = &step->args[binaries - 1];
    for (const struct link *link = step->args[binaries].links; link; link = link->next)
        if (lengths->bytes && word_load(lengths->bytes + link->offset, sizeof(size_t)) > link->operand.number)
            script_flaw(script, "passes a binary that the trace does not have in full");
}

static void adapt_creation(struct script *script, struct step *step, struct entity *program)
{
    const struct api_function *function = step->function;
    int strings = api_find_param(function, API_TYPE_STRING_ARRAY);
    int binaries = api_find_param(function, API_TYPE_BINARY_ARRAY);
    int8_t il = script->roles->il;
    if (binaries >= 0)
        check_lengths(script, step, binaries);
    if (il >= 0 && step->args[il].bytes && step->args[il + 1].number > step->args[il].number)
        script_flaw(script, "passes IL that the trace does not have in full");
    if (!program || *script->flaw)
        return;
    GBytes *replacement = find_replacement(script, program);
    const struct origin *known = binaries >= 0 ? find_origin(script, &step->args[binaries]) : NULL;
    struct origin origin = known ? *known : (struct origin){0};
    origin.stands_in = known != NULL;
    g_autoptr(GBytes) joined = strings >= 0 && !replacement ? join_strings(script->call, strings) : NULL;
    origin.source = replacement ? replacement : joined ? joined : origin.source;
    origin.is_replaced |= replacement != NULL;
    /* The survey takes the source, to learn whether it must be redirected. */
    if (origin.source && (joined || origin.is_replaced || script->options->from_source || script->surveying))
        create_from(script, step, program, origin);
}

static void note_redirection(struct script *script, const struct entity *program, const struct build_files *files)
{
    void *key = program ? word_pointer(program->number) : NULL;
    if (!program || !program->origin || !files || g_hash_table_contains(script->survey->sources, key))
        return;
    g_autoptr(GBytes) redirected = build_files_redirect(files, program->origin->source);
    if (redirected != program->origin->source)
        g_hash_table_insert(script->surveying->sources, key, g_steal_pointer(&redirected));
}

static void tell_dropped(struct script *script, const GString *dropped)
{
    if (dropped->len == 0 || script->surveying || !g_hash_table_add(script->told, g_strdup(dropped->str)))
        return;
    g_autofree char *shown = g_strescape(dropped->str, "\"");
    message("left out of the build options, as another vendor's or not known to be harmless: %s", g_strstrip(shown));
}

static void keep_build(struct entity *program, const char *options, struct build_files *files)
{
    struct origin built = *program->origin;
    struct origin *former = program->origin;
    built.is_built = true;
    built.options = (char *)options;
    built.files = files;
    program->origin = origin_new(built);
    origin_unref(former);
}

static void adapt_build(struct script *script, struct step *step)
{
    const struct api_function *function = step->function;
    struct operand *operand = &step->args[script->roles->options];
    struct entity *program = function->returned < 0 ? step->args[0].entity : NULL;
    const struct origin *origin = program ? program->origin : NULL;
    bool stands_in = origin && origin->stands_in;
    g_autofree char *given = stands_in        ? g_strdup(origin->options)
                             : operand->bytes ? g_strndup((const char *)operand->bytes, operand->number)
                                              : NULL;
    struct build_files *files = stands_in ? origin->files : script->prelude->files;
    struct build_request request = {files, given, function->returned >= 0, script->options->is_foreign,
                                    trace_call_failed(script->call)};
    g_autoptr(GString) dropped = g_string_new("");
    struct problem problem;
    g_autofree char *prepared = build_tree_prepare(script->build_tree, &request, dropped, &problem);
    if (!prepared) {
        script_refuse(script, "cannot be given its files: %s", problem.text);
        return;
    }
    if (dropped->len > 0 && trace_call_failed(script->call)) {
        script_flaw(script, "has options that are not known to be harmless");
        return;
    }
    tell_dropped(script, dropped);
    bool adds = script->options->wants_params && origin && !trace_call_failed(script->call);
    g_autofree char *options = g_strconcat(prepared, adds ? " -cl-kernel-arg-info" : "", NULL);
    size_t size = strlen(options);
    *operand =
        given || size ? operand_input(memcpy(arena_take(step->arena, size), options, size), size) : operand_number(0);

    int headers = api_find_param(function, API_TYPE_PROGRAM_ARRAY);
    if (script->surveying && program) {
        note_redirection(script, program, files);
        for (const struct link *link = headers < 0 ? NULL : step->args[headers].links; link; link = link->next)
            note_redirection(script, link->operand.entity, files);
    }
    if (origin && headers < 0 && !stands_in && script_has_succeeded(script))
        keep_build(program, given, files);
}

void programs_adapt(struct script *script, struct step *step)
{
    const struct api_function *function = step->function;
    if (script->roles->options >= 0)
        adapt_build(script, step);
    else if (function->returned >= 0 && function->fields[function->returned].type == &api_types[API_TYPE_PROGRAM])
        adapt_creation(script, step, step->args[function->returned].entity);
}

void programs_take_binary(struct script *script, const struct trace_note *note)
{
    const struct object *object =
        objects_find(&script->call->process->objects, &api_types[API_TYPE_PROGRAM], note->subject, false);
    const struct entity *program = object ? object->attached : NULL;
    if (script->surveying && program && entity_is(program, API_TYPE_PROGRAM) && program->origin &&
        program->origin->is_built)
        g_hash_table_insert(script->surveying->origins, g_bytes_new(note->text.bytes, note->text.word),
                            g_rc_box_acquire(program->origin));
}
