/* Processes share no objects, so they are judged one after another: a thousand engines at once would fit neither the
 * memory nor the caches. Calls are numbered in the order of time, though, which takes a second reading. */
#include "analysis/judge.h"

#include "analysis/rules/rules.h"

struct judge {
    struct trace_reader *reader;
    const struct judge_options *options;
    struct findings *findings;
    bool is_observed; /* while it is judged, which suits a single process */
    uint32_t first_killed_pid;
    size_t killed_count;
};

/* A trace of 0.1.0 has no flag for it: there a hidden call shows it. */
static bool is_filtered(const struct trace_call *call)
{
    uint32_t flags = call->process->file.header.flags;
    return !(flags & (TRACE_HAS_DATA | TRACE_HAS_HASHES)) && (flags & TRACE_IS_FILTERED || call->layout->is_hidden);
}

static void conclude(struct judge *judge, const struct trace_file *file, struct rules *rules, bool is_in_call)
{
    if (file->is_live || file->is_damaged || file->header.stop_ns)
        return;
    rules_settle(rules);
    /* Drivers call exit() too. */
    if (!is_in_call && (!file->is_unsealed || file->header.pid == judge->options->exited_pid))
        rules_judge_leaks(rules);
    else if (judge->killed_count++ == 0)
        judge->first_killed_pid = file->header.pid;
}

static bool judge_process(struct judge *judge, struct trace_process *process)
{
    const struct judge_options *options = judge->options;
    struct rules *rules = rules_new(judge->findings, (struct rules_options){.takes_notes = options->takes_notes});
    trace_reader_turn_to(judge->reader, process);
    bool is_whole = true;
    bool is_in_call = false;
    for (const struct trace_call *call = NULL;
         (is_whole || judge->is_observed) && (call = trace_reader_next(judge->reader));) {
        if (judge->is_observed && !call->layout->is_hidden)
            options->observe(options->data, call);
        if (!(is_whole = is_whole && !is_filtered(call)))
            continue;
        if (UNLIKELY(process->file.is_damaged))
            rules_miss_calls(rules);
        rules_take(rules, call);
        is_in_call = call->layout->is_hidden ? is_in_call : !call->is_finished;
    }
    if (is_whole)
        conclude(judge, &process->file, rules, is_in_call);
    rules_free(rules);
    return is_whole;
}

/* Doing such a thing a few times in a process is no loop. */
static bool is_trifle(void *unused, const struct finding *finding)
{
    enum { LEAST_REPEATS = 8 };
    (void)unused;
    return (finding->rule == RULE_REPEATED_ALLOCATION || finding->rule == RULE_NEEDLESS_WAIT) &&
           finding->count < LEAST_REPEATS * finding->process_count;
}

static int compare_seqs(const void *a, const void *b)
{
    return words_compare(*(uint64_t *const *)a, *(uint64_t *const *)b, 1);
}

/* The addresses of the numbers of calls, in their order. */
static GPtrArray *list_seqs(const struct findings *findings)
{
    GPtrArray *seqs = g_ptr_array_new();
    for (size_t i = 0; findings->list && i < findings->list->len; i++) {
        struct finding *finding = findings->list->pdata[i];
        for (size_t j = 0; j < FINDING_MOST_CALLS; j++)
            if (finding->calls[j].site.function)
                g_ptr_array_add(seqs, &finding->calls[j].site.seq);
    }
    g_ptr_array_sort(seqs, compare_seqs);
    return seqs;
}

/* Where a process stands in the second reading. */
struct progress {
    uint64_t seq, last_seq; /* as the first reading gave them */
    size_t next, end;       /* its part of the list */
};

static void read_in_order(const struct judge *judge, struct progress *all)
{
    struct trace_reader *reader = judge->reader;
    const struct judge_options *options = judge->options;
    g_autoptr(GPtrArray) list = list_seqs(judge->findings);
    uint64_t **seqs = (uint64_t **)list->pdata;
    for (size_t i = 0, at = 0; i < reader->processes->len; i++) {
        for (all[i].next = at; at < list->len && *seqs[at] <= all[i].last_seq;)
            at++;
        all[i].end = at;
    }
    trace_reader_rewind(reader);
    reader->shows_hidden = false;
    reader->skips_objects = !options->observe;
    size_t left = list->len;
    for (const struct trace_call *call = NULL; (left > 0 || options->observe) && (call = trace_reader_next(reader));) {
        struct progress *progress = &all[call->process->index];
        for (progress->seq++; progress->next < progress->end && *seqs[progress->next] <= progress->seq; left--)
            *seqs[progress->next++] = call->seq;
        if (options->observe)
            options->observe(options->data, call);
    }
}

static void tell_of_killed(const struct judge *judge)
{
    if (judge->killed_count == 1)
        message("process %u did not end by exit() between its calls, so its leaks are not judged",
                judge->first_killed_pid);
    else if (judge->killed_count > 1)
        message("%zu processes, such as %u, did not end by exit() between their calls, so their leaks are not judged",
                judge->killed_count, judge->first_killed_pid);
}

bool judge_trace(struct trace_reader *reader, const struct judge_options *options, struct findings *findings)
{
    const GPtrArray *processes = reader->processes;
    struct judge judge = {reader, options, findings, options->observe && processes->len == 1, 0, 0};
    struct progress *all = g_new0(struct progress, processes->len);
    reader->shows_hidden = true;
    bool is_whole = true;
    for (size_t i = 0; i < processes->len && is_whole; i++) {
        all[i].seq = reader->last_seq;
        is_whole = judge_process(&judge, processes->pdata[i]);
        all[i].last_seq = reader->last_seq;
    }
    if (!options->is_quiet)
        tell_of_killed(&judge);
    findings_remove(findings, is_trifle, NULL);
    if (!is_whole)
        findings_finish(findings);
    if (processes->len > 1)
        read_in_order(&judge, all);
    g_free(all);
    return is_whole;
}
