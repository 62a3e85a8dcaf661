#include "analysis/rules/host_memory.h"

#include "analysis/rules/lifetimes.h"
#include "trace/note.h"

/* The source of a write. Its chain owns it; it is also in rules->watches, unless it has been excused. */
struct watch {
    struct interval interval;
    GList link;
    struct span span;
    uint64_t hash, position; /* in a trace, the first is the start of its call, by which notes name it */
    struct site site;
    struct label queue;
    bool is_excused;
};

void host_memory_excuse(struct rules *rules, const struct interval *range)
{
    for (struct interval *found = NULL; (found = intervals_first(rules->watches, range->start, range->end));) {
        intervals_remove(&rules->watches, found);
        ((struct watch *)found)->is_excused = true;
    }
}

/* What tells later whether the source has changed: its hash, or in a trace the start of the call. 0 if nothing will.
 * Not where a device may write, since that cannot be told from the host's doing. */
static uint64_t mark_source(struct rules *rules, const struct span *span)
{
    struct interval range = interval_of_span(span);
    uint64_t mark = rules->call->start_ns;
    bool can_tell = rules->options.hash || rules->call->process->file.header.flags & TRACE_HAS_HASHES;
    if (!can_tell || intervals_first(rules->lent, range.start, range.end) ||
        lifetimes_find(rules, API_TYPE_SVM, span->address, TRACKED_MEMORY) ||
        (rules->options.hash && !rules->options.hash(rules->options.data, span, &mark)))
        return 0;
    return mark;
}

void host_memory_park(struct rules *rules, const struct task *task, struct touch *touch)
{
    struct conflict conflict;
    if (touch->effect == EFFECT_READS && !task->is_blocking &&
        !accesses_find_conflict(rules, &rules->host, NULL, touch, &conflict))
        touch->signature = mark_source(rules, &touch->span);
}

static void report_change(struct rules *rules, const struct watch *watch, struct site until)
{
    rules_report(rules,
                 &(struct finding){.rule = RULE_HOST_CHANGED,
                                   .is_error = true,
                                   .calls = {{"owned by", watch->site}, {"owned until", until}},
                                   .objects = {watch->queue}},
                 "the %" PRIu64
                 " bytes that a non-blocking %s reads are changed or freed before it is known to have ended",
                 span_bytes(&watch->span), watch->site.function->name);
}

static void watch_source(struct rules *rules, const struct task *task, const struct touch *touch)
{
    uint64_t mark = task->parking ? touch->signature : mark_source(rules, &touch->span);
    if (!mark)
        return;
    struct watch *watch = g_new(struct watch, 1);
    *watch = (struct watch){interval_of_span(&touch->span), {.data = watch}, touch->span, mark,
                            task->stamp.position,           task->site,      task->queue, false};
    if (rules->early_changes && g_hash_table_remove(rules->early_changes, word_pointer(mark))) {
        report_change(rules, watch, (struct site){0});
        g_free(watch);
        return;
    }
    intervals_add(&rules->watches, &watch->interval);
    g_queue_push_tail_link(&order_chain(rules, task->stamp.chain)->watches, &watch->link);
}

static void judge_watch(struct rules *rules, const struct watch *watch)
{
    uint64_t hash = 0;
    if (rules->options.hash && (!rules->options.hash(rules->options.data, &watch->span, &hash) || hash != watch->hash))
        report_change(rules, watch, rules->site);
}

void host_memory_take_note(struct rules *rules, const struct trace_call *note)
{
    enum { KIND, SUBJECT, ADDRESS, MOST_COMPARED = 256 };
    if (trace_call_number(note, KIND) != TRACE_NOTE_CHANGED || rules->options.hash)
        return;
    struct interval *found[MOST_COMPARED];
    uint64_t address = trace_call_number(note, ADDRESS);
    size_t count = intervals_find(rules->watches, address, address + 1, found, MOST_COMPARED);
    for (size_t i = 0; i < count; i++) {
        struct watch *watch = (struct watch *)found[i];
        if (watch->hash != trace_call_number(note, SUBJECT))
            continue;
        report_change(rules, watch, (struct site){0});
        intervals_remove(&rules->watches, &watch->interval);
        watch->is_excused = true;
        return;
    }
    if (!rules->early_changes)
        rules->early_changes = g_hash_table_new(NULL, NULL);
    if (rules->parked.length > 0)
        g_hash_table_add(rules->early_changes, word_pointer(trace_call_number(note, SUBJECT)));
    else
        g_hash_table_remove_all(rules->early_changes);
}

void host_memory_judge_watches(struct rules *rules, struct chain *chain)
{
    while (chain->watches.head && ((struct watch *)chain->watches.head->data)->position <= chain->ended) {
        struct watch *watch = g_queue_pop_head_link(&chain->watches)->data;
        if (!watch->is_excused) {
            intervals_remove(&rules->watches, &watch->interval);
            judge_watch(rules, watch);
        }
        g_free(watch);
    }
}

static void report(struct rules *rules, const struct site *site, const struct touch *touch,
                   const struct conflict *other, bool is_error)
{
    bool writes = touch->effect == EFFECT_WRITES;
    rules_report(rules,
                 &(struct finding){.rule = RULE_HOST_RACE,
                                   .is_error = is_error,
                                   .calls = {{writes ? "written by" : "read by", *site}, {"owned by", other->site}},
                                   .objects = {other->queue}},
                 "%s %s host memory that a non-blocking %s may still be %s%s", site->function->name,
                 writes ? "writes" : "reads", other->site.function->name,
                 other->touch.effect == EFFECT_WRITES ? "writing" : "reading",
                 is_error ? "" : "; the two are in order, but a driver may copy a source as soon as it is given it");
}

void host_memory_judge(struct rules *rules, const struct task *task, const struct touch *touch)
{
    const struct site *site = task ? &task->site : &rules->site;
    struct conflict conflict;
    bool is_contended = accesses_find_conflict(rules, &rules->host, task, touch, &conflict);
    if (is_contended)
        report(rules, site, touch, &conflict, true);
    if (!task)
        return;
    if (touch->effect == EFFECT_WRITES) {
        struct interval range = interval_of_span(&touch->span);
        host_memory_excuse(rules, &range);
    } else if (!is_contended && accesses_find_conflict(rules, &rules->host, NULL, touch, &conflict)) {
        report(rules, site, touch, &conflict, false);
    } else if (!is_contended && !task->is_blocking) {
        watch_source(rules, task, touch);
    }
    if (!task->is_blocking)
        accesses_add(rules, &rules->host, task, touch);
}

void host_memory_finish(struct rules *rules)
{
    accesses_finish(&rules->host);
    intervals_clear(&rules->watches);
    g_clear_pointer(&rules->early_changes, g_hash_table_unref);
    for (guint i = 0; i < rules->chains->len; i++)
        for (GList *link = NULL; (link = g_queue_pop_head_link(&order_chain(rules, i)->watches));)
            g_free(link->data);
}
