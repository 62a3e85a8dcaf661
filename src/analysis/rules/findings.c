#include "analysis/rules/findings.h"

#include "base/hash.h"
#include "trace/read/call.h"

const char *rule_name(enum rule rule)
{
    static const char *const names[RULE_COUNT] = {
        [RULE_LEAK] = "leak",
        [RULE_USE_AFTER_RELEASE] = "use-after-release",
        [RULE_DOUBLE_RELEASE] = "double-release",
        [RULE_RACE] = "race",
        [RULE_HOST_CHANGED] = "host-changed",
        [RULE_HOST_RACE] = "host-race",
        [RULE_USE_WHILE_MAPPED] = "use-while-mapped",
        [RULE_UNINITIALIZED_READ] = "uninitialized-read",
        [RULE_MISSING_FLUSH] = "missing-flush",
        [RULE_ARGUMENT_RACE] = "argument-race",
        [RULE_BLOCKING_IN_CALLBACK] = "blocking-in-callback",
        [RULE_UNSET_EVENT] = "unset-event",
        [RULE_PROFILE] = "profile",
        [RULE_FAILED_CALL] = "failed-call",
        [RULE_REPEATED_UPLOAD] = "repeated-upload",
        [RULE_ROUND_TRIP] = "round-trip",
        [RULE_REPEATED_BUILD] = "repeated-build",
        [RULE_REPEATED_ALLOCATION] = "repeated-allocation",
        [RULE_NEEDLESS_WAIT] = "needless-wait",
    };
    return names[rule];
}

static guint hash_frames(GBytes *frames)
{
    size_t size = 0;
    const void *bytes = frames ? g_bytes_get_data(frames, &size) : NULL;
    return bytes ? (guint)hash_bytes(bytes, size, 0) : 0;
}

static guint hash_finding(const void *data)
{
    const struct finding *finding = data;
    guint hash = finding->rule + RULE_COUNT * finding->variant;
    for (size_t i = 0; i < FINDING_MOST_CALLS; i++) {
        const struct site *site = &finding->calls[i].site;
        hash = hash * 31 + g_direct_hash(site->function) + g_direct_hash(site->kernel) + hash_frames(site->frames);
    }
    return hash;
}

static bool is_same_place(const struct site *a, const struct site *b)
{
    return a->function == b->function && a->kernel == b->kernel &&
           (a->frames == b->frames || (a->frames && b->frames && g_bytes_equal(a->frames, b->frames)));
}

static gboolean repeats(const void *first, const void *second)
{
    const struct finding *a = first;
    const struct finding *b = second;
    bool is_same = a->rule == b->rule && a->is_error == b->is_error && a->variant == b->variant;
    for (size_t i = 0; i < FINDING_MOST_CALLS; i++)
        is_same = is_same && is_same_place(&a->calls[i].site, &b->calls[i].site);
    return is_same;
}

static void free_finding(void *data)
{
    struct finding *finding = data;
    for (size_t i = 0; i < FINDING_MOST_CALLS; i++)
        g_bytes_unref(finding->calls[i].site.frames);
    g_free(finding->text);
    g_free(finding);
}

void findings_finish(struct findings *findings)
{
    g_clear_pointer(&findings->folded, g_hash_table_unref);
    g_clear_pointer(&findings->list, g_ptr_array_unref);
    *findings = (struct findings){0};
}

static void add_object(struct finding *finding, struct label label)
{
    for (struct label *each = finding->objects; each < finding->objects + FINDING_MOST_OBJECTS; each++) {
        if (!each->type)
            *each = label;
        if (each->type == label.type && each->number == label.number)
            return;
    }
}

static size_t *tally_of(struct findings *findings, const struct finding *finding)
{
    if (rule_is_note(finding->rule))
        return &findings->note_count;
    return finding->is_error ? &findings->error_count : &findings->warning_count;
}

struct finding *findings_add(struct findings *findings, const struct finding *draft,
                             const struct trace_process *process)
{
    if (!findings->list) {
        findings->list = g_ptr_array_new_with_free_func(free_finding);
        findings->folded = g_hash_table_new(hash_finding, repeats);
    }
    struct finding *finding = g_hash_table_lookup(findings->folded, draft);
    if (!finding) {
        finding = g_memdup2(draft, sizeof *draft);
        finding->pid = process->file.header.pid;
        finding->rank = process->file.header.rank;
        finding->host = finding->rank ? g_intern_string(process->file.host) : NULL;
        finding->process_count = 1;
        memset(finding->objects, 0, sizeof finding->objects);
        for (size_t i = 0; i < FINDING_MOST_CALLS; i++)
            if (finding->calls[i].site.frames)
                g_bytes_ref(finding->calls[i].site.frames);
        g_ptr_array_add(findings->list, finding);
        g_hash_table_add(findings->folded, finding);
        (*tally_of(findings, finding))++;
    } else {
        finding->cost_ns += draft->cost_ns;
        finding->process_count += finding->last_process != process->index;
    }
    finding->last_process = process->index;
    for (size_t i = 0; i < FINDING_MOST_OBJECTS; i++)
        if (draft->objects[i].type && finding->process_count == 1)
            add_object(finding, draft->objects[i]);
    return finding->count++ == 0 ? finding : NULL;
}

size_t findings_remove(struct findings *findings, bool (*is_unwanted)(void *data, const struct finding *finding),
                       void *data)
{
    if (!findings->list)
        return 0;
    size_t count = 0;
    g_autofree struct finding **all = (struct finding **)g_ptr_array_steal(findings->list, &count);
    for (size_t i = 0; i < count; i++) {
        if (!is_unwanted(data, all[i])) {
            g_ptr_array_add(findings->list, all[i]);
            continue;
        }
        (*tally_of(findings, all[i]))--;
        g_hash_table_remove(findings->folded, all[i]);
        free_finding(all[i]);
    }
    return count - findings->list->len;
}
