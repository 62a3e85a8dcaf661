#include "sweep/census.h"

#include "analysis/judge.h"

struct counting {
    struct census *census;
    const char *rule;
    const struct trace_call *call;
};

static void keep(void *census)
{
    (void)census;
}

static void count_new(void *data, const struct api_type *type, uint64_t handle)
{
    const struct counting *counting = data;
    struct object *object = objects_find(&counting->call->process->objects, type, handle, true);
    /* A command of a command buffer is never released. */
    if (!object || object->attached || type == &api_types[API_TYPE_COMMAND])
        return;
    object->attached = counting->census;
    object->detach = keep;
    counting->census->live[object->type - api_types]++;
}

static void count_gone(void *data, const struct api_type *type, uint64_t handle)
{
    const struct counting *counting = data;
    struct object *object = objects_find(&counting->call->process->objects, type, handle, false);
    if (!object || !object->attached || object->references > object->refusals)
        return;
    object->attached = NULL;
    counting->census->live[object->type - api_types]--;
}

static void count_call(struct counting *counting, const struct trace_call *call)
{
    struct injection injection = trace_call_injection(call);
    const char *rule = counting->rule;
    counting->census->has_fired |= rule && injection.rule.word == strlen(rule) && injection.rule.bytes &&
                                   memcmp(injection.rule.bytes, rule, injection.rule.word) == 0;
    const struct trace_file *file = &call->process->file;
    if (file->header.stop_ns)
        g_strlcpy(counting->census->stop_reason, file->header.stop_reason, sizeof counting->census->stop_reason);
    if (!call->is_finished || file->is_live || file->header.stop_ns)
        return;
    counting->call = call;
    trace_call_visit_created(call, count_new, counting);
    trace_call_visit_given_up(call, count_gone, counting);
}

static bool has_kind(const struct census *census, const struct census_misuse *misuse)
{
    for (size_t i = 0; i < census->misuse_count; i++)
        if (census->misuses[i].rule == misuse->rule && census->misuses[i].function == misuse->function)
            return true;
    return false;
}

static void add_misuse(struct census *census, const struct census_misuse *misuse)
{
    if (census->misuse_count < CENSUS_MISUSES && !has_kind(census, misuse))
        census->misuses[census->misuse_count++] = *misuse;
}

/* A reading of its own, since the rules need `attached` of the objects too. */
static void find_misuse(struct census *census, const char *trace)
{
    struct trace_reader reader;
    struct findings findings = {0};
    if (trace_reader_init(&reader, trace, &(struct problem){""}))
        judge_trace(&reader, &(struct judge_options){.is_quiet = true}, &findings);
    for (guint i = 0; findings.list && i < findings.list->len; i++) {
        const struct finding *finding = findings.list->pdata[i];
        if (!finding->is_error || finding->rule == RULE_LEAK)
            continue;
        struct census_misuse misuse = {finding->rule, finding->calls[0].site.function->id, ""};
        g_snprintf(misuse.text, sizeof misuse.text, "%s: %s", rule_name(finding->rule), finding->text);
        add_misuse(census, &misuse);
        if (finding->rule == RULE_USE_AFTER_RELEASE || finding->rule == RULE_DOUBLE_RELEASE) {
            census->stale_count += finding->count;
            g_strlcpy(census->last_stale, misuse.text, sizeof census->last_stale);
        }
    }
    findings_finish(&findings);
    trace_reader_finish(&reader);
}

void census_take(struct census *census, const char *trace, const char *rule)
{
    *census = (struct census){0};
    find_misuse(census, trace);
    struct counting counting = {census, rule, NULL};
    struct trace_reader reader;
    const struct trace_call *call = NULL;
    bool is_readable = trace_reader_init(&reader, trace, &(struct problem){""});
    while (is_readable && (call = trace_reader_next(&reader)))
        count_call(&counting, call);
    trace_reader_finish(&reader);
}

void census_merge(struct census *usual, const struct census *census)
{
    for (size_t i = 0; i < API_TYPE_COUNT; i++)
        usual->live[i] = word_max(usual->live[i], census->live[i]);
    usual->stale_count = word_max(usual->stale_count, census->stale_count);
    for (size_t i = 0; i < census->misuse_count; i++)
        add_misuse(usual, &census->misuses[i]);
}

const char *census_find_misuse(const struct census *census, const struct census *usual)
{
    for (size_t i = 0; i < census->misuse_count; i++)
        if (!has_kind(usual, &census->misuses[i]))
            return census->misuses[i].text;
    return NULL;
}

char *census_describe_excess(const struct census *census, const struct census *usual)
{
    GString *text = g_string_new("");
    for (size_t i = 0; i < API_TYPE_COUNT; i++) {
        uint64_t excess = census->live[i] - word_min(census->live[i], usual->live[i]);
        if (excess)
            g_string_append_printf(text, "%s%" G_GUINT64_FORMAT " %s%s", text->len ? ", " : "", excess,
                                   i == API_TYPE_SVM ? "SVM allocation" : api_types[i].name, excess == 1 ? "" : "s");
    }
    return g_string_free(text, text->len == 0);
}
