#include "replay/script/script.h"

#include "replay/script/build_files.h"
#include "replay/script/calls.h"
#include "replay/script/launches.h"
#include "replay/script/lives.h"
#include "replay/script/places.h"
#include "replay/script/programs.h"
#include "replay/script/transfers.h"
#include "replay/script/waits.h"
#include "trace/read/address_tree.h"

#include <stdio.h>

void script_emit_for(struct script *script, enum step_kind kind, struct entity *target)
{
    script_emit(script, &(struct step){.kind = kind, .target = target});
}

void script_begin_call(struct script *script, struct step *step, enum api_function_id id, const struct entity *subject)
{
    _Static_assert(STEP_CALL == 0 && EXPECT_STATUS == 0 && OPERAND_NUMBER == 0, "zeros are the defaults");
    memset(step, 0, offsetof(struct step, args) + word_max(api_functions[id].field_count, 1) * sizeof *step->args);
    step->arena = &script->arena;
    step->function = &api_functions[id];
    step->platform = subject ? lives_platform(subject) : NULL;
}

void script_call(struct script *script, enum api_function_id id, struct entity *subject)
{
    struct step step;
    script_begin_call(script, &step, id, subject);
    step.args[0] = operand_entity(subject, 0);
    step.expectation = EXPECT_ANYTHING;
    script_emit(script, &step);
}

void script_refuse(struct script *script, const char *format, ...)
{
    if (script->end != SCRIPT_DONE)
        return;
    script->end = SCRIPT_REFUSED;
    if (script->options->admit)
        return;
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    const struct api_function *function = script->call->function;
    g_autofree char *name = function->id == API_data_note ? g_strdup("") : g_strdup_printf(", %s,", function->name);
    g_autofree char *advice = script->seq > 1
                                  ? g_strdup_printf(". --until %" G_GUINT64_FORMAT " stops before it", script->seq - 1)
                                  : g_strdup("");
    message("cannot replay %s: call %" G_GUINT64_FORMAT "%s %s%s", script->survey->title, script->seq, name, text,
            advice);
}

void script_flaw(struct script *script, const char *format, ...)
{
    if (*script->flaw)
        return;
    va_list args;
    va_start(args, format);
    vsnprintf(script->flaw, sizeof script->flaw, format, args);
    va_end(args);
}

static void free_prelude(void *data)
{
    struct prelude *prelude = data;
    g_clear_pointer(&prelude->given, g_hash_table_unref);
    g_clear_pointer(&prelude->devices, g_array_unref);
    build_files_unref(prelude->files);
    g_free(prelude);
}

static struct prelude *next_prelude(struct script *script)
{
    void *key = word_pointer(script->call->tid);
    script->has_preludes = true;
    if (!g_hash_table_contains(script->preludes, key))
        g_hash_table_insert(script->preludes, key, g_new0(struct prelude, 1));
    return g_hash_table_lookup(script->preludes, key);
}

static void take_whole(struct script *script, const struct trace_note *note, struct prelude *prelude)
{
    g_autoptr(GBytes) content = content_load_whole(content_of(&script->call->process->file, note));
    if (note->kind != TRACE_NOTE_GIVEN && !prelude->files)
        prelude->files = build_files_new();
    if (note->kind == TRACE_NOTE_GIVEN && !prelude->given)
        prelude->given = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    if (!content)
        script->end = SCRIPT_REFUSED;
    else if (note->kind == TRACE_NOTE_GIVEN)
        g_hash_table_insert(prelude->given, word_pointer(note->span.address), g_bytes_ref(content));
    else if (note->kind == TRACE_NOTE_FOLDER
                 ? !build_files_set_folder(prelude->files, note->text.bytes, note->text.word)
                 : !build_files_add(prelude->files, note->text.bytes, note->text.word, content))
        script_refuse(script, "is followed by a file whose path is not plain and absolute");
}

static void take_note(struct script *script, const struct trace_note *note)
{
    /* These have a span, and no content. */
    if (note->kind != TRACE_NOTE_CHANGED && note->kind != TRACE_NOTE_RETURNED && !content_is_sound(note)) {
        script_refuse(script, "is followed by data whose size or place is damaged");
        return;
    }
    switch ((enum trace_note_kind)word_min(note->kind, INT_MAX)) {
    case TRACE_NOTE_WRITTEN:
    case TRACE_NOTE_READ:
    case TRACE_NOTE_SHARED:
    case TRACE_NOTE_SETTLED:
        if (span_bytes(&note->span) > 0)
            transfers_take_data(script, note);
        return;
    case TRACE_NOTE_PENDING:
        next_prelude(script)->is_pending = true;
        return;
    case TRACE_NOTE_ENDED:
        transfers_end(script, note->subject);
        return;
    case TRACE_NOTE_GIVEN:
    case TRACE_NOTE_FOLDER:
    case TRACE_NOTE_FILE:
        take_whole(script, note, next_prelude(script));
        return;
    case TRACE_NOTE_BINARY:
        programs_take_binary(script, note);
        return;
    case TRACE_NOTE_FACTS:
        lives_describe_roots(script, note->text, next_prelude(script));
        return;
    case TRACE_NOTE_CHANGED:
    case TRACE_NOTE_HASH:
    case TRACE_NOTE_RETURNED:
        return;
    }
    script_refuse(script, "is followed by a note that only a newer cltap knows");
}

static void take_call(struct script *script)
{
    static const struct prelude none;
    void *key = word_pointer(script->call->tid);
    const struct prelude *prelude = script->has_preludes ? g_hash_table_lookup(script->preludes, key) : NULL;
    script->prelude = prelude ? prelude : &none;
    if (script->retired.length > 0)
        transfers_retire(script);
    if (script->call->function->is_callback)
        waits_callback(script);
    else
        calls_take(script);
    if (prelude) {
        g_hash_table_remove(script->preludes, key);
        script->has_preludes = g_hash_table_size(script->preludes) > 0;
    }
}

static uint64_t renumber(const GArray *numbering, guint *next, uint64_t own_seq)
{
    while (*next < numbering->len && g_array_index(numbering, struct renumbering, *next).own_seq <= own_seq)
        ++*next;
    const struct renumbering *from = *next ? &g_array_index(numbering, struct renumbering, *next - 1) : NULL;
    return from ? from->seq + (own_seq - from->own_seq) : own_seq;
}

static void take_records(struct script *script, struct trace_reader *reader)
{
    guint next_renumbering = 0;
    const struct trace_call *call = NULL;
    while (script->end == SCRIPT_DONE && (call = trace_reader_next(reader))) {
        const struct trace_file *file = &call->process->file;
        uint64_t seq =
            call->layout->is_hidden ? script->seq : renumber(script->survey->numbering, &next_renumbering, call->seq);
        /* What a call needs from another thread may be lost from the moment that the recording stopped. */
        if (file->is_damaged || (file->header.stop_ns && call->end_ns >= file->header.stop_ns) ||
            (script->options->until && seq > script->options->until) ||
            (!script->surveying && script->ordinal == script->survey->records))
            return;
        if (script->options->admit && !(call = script->options->admit(script->data, call)))
            continue;
        script->call = call;
        script->ordinal++;
        if (script->endings.length > 0)
            waits_catch_up(script, call->start_ns);
        script->seq = seq;
        script->calls += !call->layout->is_hidden;
        struct trace_note note;
        if (trace_call_note(call, &note))
            take_note(script, &note);
        else
            take_call(script);
        if (script->touched->len > 0)
            places_sweep(script);
        arena_empty(&script->arena);
        if (script->options->admit && script->end == SCRIPT_REFUSED)
            script->end = SCRIPT_DONE;
    }
    waits_catch_up(script, UINT64_MAX - 1);
}

static enum script_end run(struct script *script)
{
    script->launches = script->survey->first_launch;
    script->preludes = g_hash_table_new_full(NULL, NULL, NULL, free_prelude);
    script->roots = g_hash_table_new_full(NULL, NULL, NULL, entity_unref);
    script->told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    script->queues = address_tree_new(entity_unref);
    script->build_tree = build_tree_new(script->surveying ? NULL : script->options->build_root);
    allocations_init(&script->allocations);
    places_init(script);
    transfers_init(script);

    struct trace_reader reader;
    struct problem problem;
    if (trace_reader_init(&reader, script->survey->path, &problem)) {
        reader.shows_hidden = true;
        take_records(script, &reader);
        script_emit_for(script, STEP_END, NULL);
    } else {
        message("%s", problem.text);
    }
    if (reader.processes->len == 0 || trace_reader_is_damaged(&reader))
        script->end = SCRIPT_REFUSED;
    trace_reader_finish(&reader);

    launches_finish(script);
    waits_finish(script);
    transfers_finish(script);
    places_finish(script);
    allocations_finish(&script->allocations);
    build_tree_free(script->build_tree);
    g_tree_unref(script->queues);
    g_hash_table_unref(script->told);
    g_hash_table_unref(script->roots);
    g_hash_table_unref(script->preludes);
    arena_empty(&script->arena);
    return script->end;
}

enum script_end script_run(const struct survey *survey, const struct script_options *options, step_taker take,
                           void *data, struct script_totals *totals)
{
    struct script script = {.survey = survey, .options = options, .take = take, .data = data};
    enum script_end end = run(&script);
    *totals = script.totals;
    return end;
}

enum script_end script_survey(struct survey *survey, const struct script_options *options, step_taker take, void *data)
{
    struct script script = {.survey = survey, .surveying = survey, .options = options, .take = take, .data = data};
    enum script_end end = run(&script);
    survey->records = script.ordinal;
    survey->calls = script.calls;
    survey->last_seq = script.seq;
    survey->launches = script.launches - survey->first_launch;
    return end;
}
