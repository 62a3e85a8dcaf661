#include "replay/extract/statement.h"

#include "api/spelling.h"
#include "replay/extract/declarations.h"
#include "replay/extract/expression.h"
#include "replay/extract/literal.h"

#include <inttypes.h>

#define HAS_POINTERS "pointers"

static void look_up(struct reproducer *reproducer, const struct api_function *function, struct entity *platform)
{
    struct listing *listing = &reproducer->listing;
    if (!declarations_add_function(listing, function) || reproducer->looked_up[function->id] == platform)
        return;
    reproducer->looked_up[function->id] = platform;
    const char *name = reproducer_name(reproducer, platform);
    const struct api_revision *revision = &function->revision;
    uint64_t seq = listing->seq;
    listing->seq = 0;
    listing_add(listing, "LOOK_UP(%s, %s);", name, function->name);
    if (revision->extension)
        listing_add(listing, "REQUIRE(revision_of(%s, \"%s\") %s CL_MAKE_VERSION(%u, %u, %u));", name,
                    revision->extension, revision->before ? "<" : ">=", CL_VERSION_MAJOR(revision->version),
                    CL_VERSION_MINOR(revision->version), CL_VERSION_PATCH(revision->version));
    listing->seq = seq;
}

/* What must follow the call goes to `after`. */
static void add_output(struct reproducer *reproducer, GString *to, const struct step *step, int position,
                       GPtrArray *after)
{
    const struct api_field *field = &step->function->fields[position];
    const struct operand *operand = &step->args[position];
    const struct api_type *type = field->type->element ? field->type->element : field->type;
    if (operand->links && operand->number == operand->links->bytes) {
        g_string_append_printf(to, "&%s", reproducer_name(reproducer, operand_subject(operand)));
        return;
    }
    bool is_typed = type->kind < API_KIND_STRING;
    g_autofree char *name = g_strdup_printf("%s_of_call%" PRIu64, field->name, step->seq);
    g_autofree char *length = g_strdup_printf("[%" PRIu64 "]", word_max(operand->number / type->size, 1));
    if (!is_typed) {
        g_string_append_printf(to, "zeros(%" PRIu64 ")", word_max(operand->number, 1));
        return;
    }
    const char *array = listing_declare(&reproducer->listing, api_spell(type), name, length);
    g_string_append(to, array);
    for (const struct link *link = operand->links; link; link = link->next)
        g_ptr_array_add(after,
                        g_strdup_printf("%s = %s[%" PRIu64 "];", reproducer_name(reproducer, link->operand.entity),
                                        array, link->offset / type->size));
}

/* The call, and the assignment of what it makes. */
static GString *spell_call(struct reproducer *reproducer, const struct step *step, GPtrArray *after)
{
    const struct api_function *function = step->function;
    struct entity *made = function->returned >= 0 ? step->args[function->returned].entity : NULL;
    GString *call = g_string_new(NULL);
    if (made)
        g_string_printf(call, "%s = ", reproducer_name(reproducer, made));
    g_string_append_printf(call, "%s(",
                           function->id == API_clCreateCommandQueueWithProperties ? "create_queue" : function->name);
    for (int i = 0; i < function->param_count; i++) {
        g_string_append(call, i ? ", " : "");
        if (function->fields[i].passing == API_OUT_STATUS)
            g_string_append(call, "&status");
        else if (step->args[i].kind == OPERAND_OUTPUT)
            add_output(reproducer, call, step, i, after);
        else
            expression_add_argument(reproducer, call, step, i);
    }
    return g_string_append_c(call, ')');
}

/* The program that the step builds, or NULL. */
static struct entity *built_program(const struct step *step)
{
    const struct api_function *function = step->function;
    return api_find_param(function, API_TYPE_BUILD_CALLBACK) < 0 ? NULL : step->args[MAX(function->returned, 0)].entity;
}

static void add_checked(struct reproducer *reproducer, const struct step *step, const char *call)
{
    struct listing *listing = &reproducer->listing;
    const struct api_function *function = step->function;
    const char *guard = step->expectation == EXPECT_STATUS_IF_SAME ? "if (is_recorded_device) " : "";
    bool returns_status = function->returned < 0;
    struct entity *program = built_program(step);
    if (step->expectation == EXPECT_ANYTHING || (!function->has_status && !api_fails_by_null(function))) {
        listing_add(listing, "%s%s;", guard, call);
    } else if (!function->has_status) {
        listing_add(listing, "%sREQUIRE((%s) %s NULL);", guard, call, step->gives_null ? "==" : "!=");
    } else if (step->status != CL_SUCCESS) {
        g_autoptr(GString) status = g_string_new(NULL);
        expression_add_number(reproducer, status, &api_types[API_TYPE_STATUS], (uint64_t)step->status);
        listing_add(listing, returns_status ? "%sEXPECT(%s, %s);" : "%sEXPECT(%s, (%s, status));", guard, status->str,
                    call);
    } else if (program) {
        listing_add(listing, "%s%s;", returns_status ? "status = " : "", call);
        listing_add(listing, "CHECK_BUILD(%s);", reproducer_name(reproducer, program));
    } else {
        listing_add(listing, "%s%s(%s);", guard, returns_status ? "CHECK" : "CREATE", call);
    }
}

void statement_call(struct reproducer *reproducer, const struct step *step)
{
    look_up(reproducer, step->function, step->platform);
    g_autoptr(GPtrArray) after = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) call = spell_call(reproducer, step, after);
    add_checked(reproducer, step, call->str);
    for (guint i = after->len; i-- > 0;)
        listing_add(&reproducer->listing, "%s", (const char *)after->pdata[i]);
}

void statement_find(struct reproducer *reproducer, struct entity *root)
{
    const struct recorded_root *recorded = survey_root(reproducer->survey, root->recorded);
    g_autoptr(GString) arguments = g_string_new(NULL);
    literal_string(arguments, recorded->name, strlen(recorded->name));
    if (root->platform == root) {
        listing_add(&reproducer->listing, "%s = find_platform(%s);", reproducer_name(reproducer, root), arguments->str);
        return;
    }
    expression_add_number(reproducer, g_string_append(arguments, ", "), &api_types[API_TYPE_DEVICE_TYPE],
                          recorded->type);
    listing_add(&reproducer->listing, "%s = find_device(%s, %s);", reproducer_name(reproducer, root),
                reproducer_name(reproducer, root->platform), arguments->str);
}

void statement_host(struct reproducer *reproducer, struct entity *host)
{
    listing_add(&reproducer->listing, "%s = host_memory(%" PRIu64 ", %" PRIu64 ");", reproducer_name(reproducer, host),
                host->bytes, host->recorded % 4096);
}

void statement_address(struct reproducer *reproducer, struct entity *allocation, uint64_t address)
{
    reproducer->listing.only_if = HAS_POINTERS;
    listing_add(&reproducer->listing, "was_at(%s, 0x%" PRIx64 ", %" PRIu64 ");",
                reproducer_name(reproducer, allocation), address, allocation->bytes);
    reproducer->listing.only_if = NULL;
}

void statement_note_pointers(struct reproducer *reproducer)
{
    g_hash_table_add(reproducer->listing.conditions, HAS_POINTERS);
}

void statement_usm(struct reproducer *reproducer, enum api_function_id id, struct entity *allocation,
                   const char *format, ...)
{
    va_list list;
    va_start(list, format);
    g_autofree char *arguments = g_strdup_vprintf(format, list);
    va_end(list);
    look_up(reproducer, &api_functions[id], allocation->platform);
    listing_add(&reproducer->listing, "CHECK(%s(%s, 0, NULL, NULL));", api_functions[id].name, arguments);
}
