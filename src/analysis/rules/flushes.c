#include "analysis/rules/flushes.h"

/* Polls in a row: so many at the end of a run, or at any time, are no program that merely looks in passing. */
enum { POLLS_OF_A_HANG = 100, MOST_POLLS = 100000 };

struct lane {
    uint64_t flushed, last; /* serials */
    struct label queue;
    struct site first_unflushed;
};

struct open_wait {
    struct frontier *needs;
    struct site site;
    uint32_t depth;
    uint64_t end_ns; /* UINT64_MAX until it returns */
};

void flushes_init(struct rules *rules)
{
    rules->lanes = g_array_new(false, true, sizeof(struct lane));
    rules->idle_lanes = g_array_new(false, false, sizeof(uint32_t));
    rules->open_waits = g_array_new(false, false, sizeof(struct open_wait));
}

void flushes_finish(struct rules *rules)
{
    for (guint i = 0; i < rules->open_waits->len; i++)
        frontier_unref(g_array_index(rules->open_waits, struct open_wait, i).needs);
    order_unref(rules->spun);
    g_array_unref(rules->lanes);
    g_array_unref(rules->idle_lanes);
    g_array_unref(rules->open_waits);
}

static struct lane *lane_at(const struct rules *rules, uint32_t lane)
{
    return &g_array_index(rules->lanes, struct lane, lane);
}

uint32_t flushes_take_lane(struct rules *rules, struct label queue)
{
    GArray *idle = rules->idle_lanes;
    uint32_t lane = idle->len > 0 ? g_array_index(idle, uint32_t, --idle->len) : rules->lanes->len;
    if (lane == rules->lanes->len)
        g_array_set_size(rules->lanes, lane + 1);
    lane_at(rules, lane)->queue = queue;
    return lane;
}

void flushes_return_lane(struct rules *rules, uint32_t lane)
{
    flushes_flush(rules, lane);
    g_array_append_val(rules->idle_lanes, lane);
}

void flushes_flush(struct rules *rules, uint32_t lane)
{
    lane_at(rules, lane)->flushed = rules->serial;
}

static bool is_unflushed(const struct rules *rules, const struct task *task)
{
    return task->serial && task->serial > lane_at(rules, task->lane)->flushed;
}

static void gather_needs(const struct rules *rules, const struct queue_order *own, struct frontier **needs)
{
    for (size_t i = 0; i < rules->after_count; i++) {
        const struct task *earlier = rules->after[i];
        if (earlier->needs)
            frontier_join(needs, earlier->needs);
        if (!(own && own->lane == earlier->lane) && is_unflushed(rules, earlier))
            frontier_raise(needs, earlier->lane, earlier->serial);
    }
}

void flushes_enqueue(struct rules *rules, const struct queue_order *queue, struct task *task)
{
    struct lane *lane = lane_at(rules, queue->lane);
    if (lane->last <= lane->flushed)
        lane->first_unflushed = task->site;
    task->lane = queue->lane;
    task->serial = lane->last = ++rules->serial;
    gather_needs(rules, queue, &task->needs);
    if (task->is_blocking)
        flushes_flush(rules, queue->lane);
}

struct search {
    struct rules *rules;
    struct lane *unflushed;
};

static bool is_flushed(void *data, uint32_t lane, uint64_t serial)
{
    struct search *search = data;
    if (lane_at(search->rules, lane)->flushed < serial)
        search->unflushed = lane_at(search->rules, lane);
    return !search->unflushed;
}

static struct lane *find_unflushed(struct rules *rules, struct frontier *needs)
{
    struct search search = {rules, NULL};
    frontier_spend(needs, is_flushed, &search);
    return search.unflushed;
}

static void report(struct rules *rules, struct lane *lane, const struct site *site, const char *verb, bool is_error)
{
    rules_report(rules,
                 &(struct finding){.rule = RULE_MISSING_FLUSH,
                                   .is_error = is_error,
                                   .calls = {{"needed by", *site}, {"not flushed since", lane->first_unflushed}},
                                   .objects = {lane->queue}},
                 "%s %s a command that cannot be relied on to start, as nothing has flushed " LABEL_FORMAT,
                 site->function->name, verb, LABEL_PARTS(lane->queue));
    /* One missing flush is one finding. */
    if (is_error)
        lane->flushed = rules->serial;
}

void flushes_begin_wait(struct rules *rules)
{
    struct open_wait wait = {.site = rules->site, .depth = rules->call->depth, .end_ns = UINT64_MAX};
    gather_needs(rules, NULL, &wait.needs);
    if (find_unflushed(rules, wait.needs))
        g_array_append_val(rules->open_waits, wait);
    else
        frontier_unref(wait.needs);
}

static void close_wait(struct rules *rules, guint index)
{
    frontier_unref(g_array_index(rules->open_waits, struct open_wait, index).needs);
    g_array_remove_index(rules->open_waits, index);
}

void flushes_end_wait(struct rules *rules)
{
    const struct trace_call *call = rules->call;
    for (guint i = rules->open_waits->len; i-- > 0;) {
        struct open_wait *wait = &g_array_index(rules->open_waits, struct open_wait, i);
        if (wait->site.tid != call->tid || wait->depth != call->depth || wait->end_ns != UINT64_MAX)
            continue;
        wait->end_ns = call->end_ns;
        if (call->status <= CL_INVALID_VALUE)
            close_wait(rules, i); /* it never waited */
    }
}

void flushes_judge_waits(struct rules *rules, uint64_t now_ns)
{
    for (guint i = rules->open_waits->len; i-- > 0;) {
        const struct open_wait *wait = &g_array_index(rules->open_waits, struct open_wait, i);
        if (wait->end_ns > now_ns)
            continue;
        for (struct lane *lane = NULL; (lane = find_unflushed(rules, wait->needs));)
            report(rules, lane, &wait->site, "waits for", true);
        close_wait(rules, i);
    }
}

static struct lane *find_holdup(struct rules *rules, const struct task *task)
{
    if (order_has_ended(rules, task->stamp))
        return NULL;
    return is_unflushed(rules, task) ? lane_at(rules, task->lane) : find_unflushed(rules, task->needs);
}

void flushes_poll(struct rules *rules, struct task *task, bool has_ended)
{
    struct lane *lane = find_holdup(rules, task);
    if (!lane)
        return;
    if (task->polled_at != rules->serial)
        task->vain_polls = 0; /* a program that has gone on enqueuing was not waiting */
    task->polled_at = rules->serial;
    if (has_ended || ++task->vain_polls == MOST_POLLS) {
        report(rules, lane, &rules->site, "polls", task->vain_polls > 0);
    } else if (task->vain_polls == POLLS_OF_A_HANG) {
        order_unref(rules->spun);
        rules->spun = order_ref(task);
        rules->spinner = rules->site;
    }
}

void flushes_settle(struct rules *rules)
{
    flushes_judge_waits(rules, UINT64_MAX);
    struct lane *lane = rules->spun && rules->spun->polled_at == rules->serial ? find_holdup(rules, rules->spun) : NULL;
    if (lane)
        report(rules, lane, &rules->spinner, "polls", true);
}
