#include "sweep/report.h"

#include "analysis/symbols.h"
#include "tracer/faults/errors.h"

#include <jansson.h>
#include <stdio.h>
#include <sys/wait.h>

enum { MOST_FRAMES_SHOWN = 6 };

static const char *const outcome_names[SWEEP_OUTCOME_COUNT] = {
    [SWEEP_HANDLED] = "handled", [SWEEP_CRASHED] = "crashed", [SWEEP_HUNG] = "hung",
    [SWEEP_LEAKED] = "leaked",   [SWEEP_IGNORED] = "ignored", [SWEEP_MISUSED] = "misused",
};

static const struct frame *frame_at(const struct site *site, guint index)
{
    return site->frames && index < site->frames->len ? &g_array_index(site->frames, struct frame, index) : NULL;
}

/* The C++ bindings are a header, whose lines the user cannot mend. */
static guint find_own_frame(const struct site *site)
{
    guint index = 0;
    for (const struct frame *frame = NULL; (frame = frame_at(site, index)); index++)
        if (!frame->file || !(g_str_has_prefix(frame->file, "/usr/include/") || strstr(frame->file, "/include/CL/")))
            return index;
    return 0;
}

static const char *error_name(const struct site *site)
{
    const struct api_function *function = site->function;
    return function->has_status ? api_find_member(&api_types[API_TYPE_STATUS], (uint64_t)errors_usual(function))->name
                                : "NULL";
}

static char *make_command(const struct site *site, const struct repetition *repetition)
{
    g_autofree char *rule = g_shell_quote(site->rule);
    return g_strjoin(" ", repetition->before, rule, repetition->after, NULL);
}

static void print_frames(const struct site *site)
{
    guint first = find_own_frame(site);
    const struct frame *frame = NULL;
    for (guint i = first; i < first + MOST_FRAMES_SHOWN && (frame = frame_at(site, i)); i++) {
        if (frame->function && g_str_has_prefix(frame->function, "__libc_start"))
            return;
        g_autofree char *text =
            frame->file
                ? g_strdup_printf("%s (%s:%d)", frame->function ? frame->function : "?", frame->file, frame->line)
                : g_strdup_printf("%s (%s+0x%" G_GINT64_MODIFIER "x)", frame->function ? frame->function : "?",
                                  frame->module, frame->address);
        for (char *each = text; *each; each++)
            *each = g_ascii_iscntrl(*each) ? '?' : *each;
        printf("    at %s\n", text);
        if (g_strcmp0(frame->function, "main") == 0)
            return;
    }
}

void report_text(const GArray *sites, const struct repetition *repetition)
{
    size_t counts[SWEEP_OUTCOME_COUNT] = {0};
    for (guint i = 0; i < sites->len; i++) {
        const struct site *site = &g_array_index(sites, struct site, i);
        counts[site->outcome]++;
        if (!report_is_finding(site))
            continue;
        g_autofree char *command = make_command(site, repetition);
        printf("%s: %s = %s: %s\n", outcome_names[site->outcome], site->function->name, error_name(site), site->detail);
        print_frames(site);
        printf("    %s\n\n", command);
    }
    size_t tried = sites->len - counts[SWEEP_UNREACHED];
    printf("Tried %zu call%s", tried, tried == 1 ? "" : "s");
    for (enum sweep_outcome outcome = SWEEP_HANDLED; outcome < SWEEP_OUTCOME_COUNT; outcome++)
        printf("%s %zu %s", outcome == SWEEP_HANDLED ? ":" : ",", counts[outcome], outcome_names[outcome]);
    puts(".");
}

static json_t *text_or_null(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

static json_t *frame_json(const struct frame *frame)
{
    return json_pack("{s:o,s:o,s:i,s:o,s:I}", "function", text_or_null(frame->function), "file",
                     text_or_null(frame->file), "line", frame->line, "module", text_or_null(frame->module), "address",
                     (json_int_t)frame->address);
}

static json_t *site_json(const struct site *site, const struct repetition *repetition)
{
    g_autofree char *command = make_command(site, repetition);
    json_t *object = json_pack("{s:s,s:s,s:s,s:o,s:s,s:o}", "call", site->function->name, "outcome",
                               outcome_names[site->outcome], "error", error_name(site), "detail",
                               text_or_null(site->detail), "rule", site->rule, "command", text_or_null(command));
    if (site->outcome != SWEEP_HUNG)
        json_object_set_new(
            object, WIFSIGNALED(site->status) ? "signal" : "exit_status",
            json_integer(WIFSIGNALED(site->status) ? WTERMSIG(site->status) : WEXITSTATUS(site->status)));
    const struct frame *own = frame_at(site, find_own_frame(site));
    if (own)
        json_object_update_new(object, frame_json(own));
    json_t *stack = json_array();
    for (guint i = 0; frame_at(site, i); i++)
        json_array_append_new(stack, frame_json(frame_at(site, i)));
    json_object_set_new(object, "stack", stack);
    return object;
}

void report_json(const GArray *sites, const struct repetition *repetition)
{
    for (guint i = 0; i < sites->len; i++) {
        const struct site *site = &g_array_index(sites, struct site, i);
        if (site->outcome == SWEEP_UNREACHED)
            continue;
        json_t *object = site_json(site, repetition);
        json_dumpf(object, stdout, JSON_COMPACT);
        putchar('\n');
        json_decref(object);
    }
}
