#include "analysis/rules/order.h"

#include "analysis/rules/flushes.h"
#include "analysis/rules/host_memory.h"
#include "analysis/rules/uses.h"

void order_init(struct rules *rules)
{
    rules->chains = g_array_new(false, true, sizeof(struct chain));
    rules->idle_chains = g_array_new(false, false, sizeof(uint32_t));
    rules->after = g_ptr_array_new();
    rules->uses = g_array_new(false, false, sizeof(struct use));
}

static void clear_parked(struct task *task)
{
    g_clear_pointer(&task->after, g_ptr_array_unref);
    g_clear_pointer(&task->uses, uses_free);
}

void order_finish(struct rules *rules)
{
    for (GList *link = NULL; (link = g_queue_pop_head_link(&rules->parked));) {
        clear_parked(link->data);
        order_unref(link->data);
    }
    g_array_unref(rules->chains);
    g_array_unref(rules->idle_chains);
    g_ptr_array_unref(rules->after);
    g_array_unref(rules->uses);
}

void order_finish_queue(struct queue_order *queue)
{
    order_unref(queue->barrier);
    g_clear_pointer(&queue->loose, g_ptr_array_unref);
}

struct task *order_ref(struct task *task)
{
    task->references++;
    return task;
}

void order_unref(void *data)
{
    struct task *task = data;
    if (!task || --task->references > 0)
        return;
    frontier_unref(task->before);
    frontier_unref(task->through);
    frontier_unref(task->needs);
    g_clear_pointer(&task->waiters, g_ptr_array_unref);
    g_free(task);
}

static bool end_chain_at(void *data, uint32_t index, uint64_t position)
{
    struct rules *rules = data;
    struct chain *chain = order_chain(rules, index);
    if (position <= chain->ended)
        return true;
    chain->ended = position;
    if (chain->watches.head)
        host_memory_judge_watches(rules, chain);
    /* All that comes from now on comes after it, and so may go on with it. */
    if (position == chain->last)
        g_array_append_val(rules->idle_chains, index);
    return true;
}

void order_end_stamp(struct rules *rules, struct stamp stamp)
{
    end_chain_at(rules, stamp.chain, stamp.position);
}

void order_await(struct rules *rules, struct task *task, enum awaited awaited)
{
    if (!task || awaited == AWAITED_NOT)
        return;
    if (!task->stamp.position) {
        task->awaited = MAX(task->awaited, awaited);
        return;
    }
    frontier_spend(task->before, end_chain_at, rules);
    end_chain_at(rules, task->stamp.chain, task->stamp.position - (awaited == AWAITED_START));
}

void order_follow(struct rules *rules, struct task *task)
{
    if (task && !order_has_ended(rules, task->stamp))
        g_ptr_array_add(rules->after, task);
}

void order_follow_queue(struct rules *rules, struct queue_order *queue, bool follows_all)
{
    order_follow(rules, queue->barrier);
    if (!follows_all || !queue->loose)
        return;
    for (guint i = queue->loose->len; i-- > 0;) {
        struct task *task = queue->loose->pdata[i];
        if (order_has_ended(rules, task->stamp))
            g_ptr_array_remove_index_fast(queue->loose, i);
        else
            order_follow(rules, task);
    }
}

static uint32_t take_chain(struct rules *rules)
{
    GArray *idle = rules->idle_chains;
    if (idle->len > 0)
        return g_array_index(idle, uint32_t, --idle->len);
    g_array_set_size(rules->chains, rules->chains->len + 1);
    return rules->chains->len - 1;
}

/* The task and all before it. It is kept, so that the many commands behind one barrier share a frontier. */
static struct frontier *through(struct task *task)
{
    if (!task->through) {
        frontier_join(&task->through, task->before);
        frontier_raise(&task->through, task->stamp.chain, task->stamp.position);
    }
    return task->through;
}

/* Gives the task its place, behind tasks that all have theirs, and judges what it does. */
static void place(struct rules *rules, struct task *task, const GPtrArray *after, const GArray *uses)
{
    bool has_chain = false;
    for (guint i = 0; after && i < after->len; i++) {
        struct task *earlier = after->pdata[i];
        if (order_has_ended(rules, earlier->stamp))
            continue;
        if (!has_chain && order_chain(rules, earlier->stamp.chain)->last == earlier->stamp.position) {
            task->stamp.chain = earlier->stamp.chain;
            has_chain = true;
        } else if (!has_chain || earlier->stamp.chain != task->stamp.chain) {
            frontier_join(&task->before, through(earlier));
            continue;
        }
        frontier_join(&task->before, earlier->before);
    }
    if (!has_chain)
        task->stamp.chain = take_chain(rules);
    order_chain(rules, task->stamp.chain)->last = task->stamp.position = ++rules->position;
    if (uses)
        uses_judge(rules, task, uses);
    order_await(rules, task, task->awaited);
}

static void park(struct rules *rules, struct task *task)
{
    task->after = g_ptr_array_new_full(rules->after->len, order_unref);
    for (guint i = 0; i < rules->after->len; i++) {
        struct task *earlier = rules->after->pdata[i];
        g_ptr_array_add(task->after, order_ref(earlier));
        if (earlier->stamp.position)
            continue;
        if (!earlier->waiters)
            earlier->waiters = g_ptr_array_new();
        g_ptr_array_add(earlier->waiters, task);
    }
    task->uses = uses_copy(rules->uses);
    task->horizon = UINT64_MAX;
    task->link.data = order_ref(task);
    g_queue_push_tail_link(&rules->parked, &task->link);
}

static void join_queue(struct rules *rules, struct queue_order *queue, struct task *task, bool follows_all)
{
    if (follows_all && queue->loose)
        g_ptr_array_set_size(queue->loose, 0);
    if (!queue->is_out_of_order || rules->plan->is_barrier) {
        order_unref(queue->barrier);
        queue->barrier = order_ref(task);
        return;
    }
    if (!queue->loose)
        queue->loose = g_ptr_array_new_with_free_func(order_unref);
    if (queue->loose->len > queue->sweep_at) {
        order_follow_queue(rules, queue, true); /* which drops those that have ended */
        queue->sweep_at = 2 * (size_t)queue->loose->len;
    }
    g_ptr_array_add(queue->loose, order_ref(task));
}

struct task *order_enqueue(struct rules *rules, struct queue_order *queue, struct label label, bool follows_all)
{
    const struct api_function *function = rules->call->function;
    struct task *task = g_new(struct task, 1);
    *task = (struct task){.references = 1,
                          .horizon = UINT64_MAX,
                          .site = rules->site,
                          .queue = label,
                          .is_blocking = rules_number(rules, function->blocking) != 0};
    if (task->is_blocking) {
        task->horizon = rules_thread(rules)->blocked_at;
        /* Drivers return from a write once they have copied its source, which OpenCL 1.2 allowed. */
        task->awaited = function->moves == API_MOVES_WRITE ? AWAITED_START : AWAITED_END;
    }
    flushes_enqueue(rules, queue, task);
    for (guint i = 0; i < rules->after->len; i++)
        task->gate_count += !((struct task *)rules->after->pdata[i])->stamp.position;
    if (task->gate_count > 0)
        park(rules, task);
    else
        place(rules, task, rules->after, rules->uses);
    join_queue(rules, queue, task, follows_all);
    rules->after->len = rules->uses->len = 0;
    return task;
}

struct task *order_new_gate(void)
{
    struct task *gate = g_new(struct task, 1);
    *gate = (struct task){.references = 1, .awaited = AWAITED_END};
    return gate;
}

void order_open_gate(struct rules *rules, struct task *gate, bool has_failed)
{
    if (gate->serial || gate->stamp.position)
        return;
    gate->is_cancelled = has_failed;
    GQueue ready = G_QUEUE_INIT;
    gate->link.data = order_ref(gate);
    g_queue_push_tail_link(&ready, &gate->link);
    for (GList *link = NULL; (link = g_queue_pop_head_link(&ready));) {
        struct task *task = link->data;
        place(rules, task, task->after, task->uses);
        clear_parked(task);
        for (guint i = 0; task->waiters && i < task->waiters->len; i++) {
            struct task *waiter = task->waiters->pdata[i];
            waiter->is_cancelled |= task->is_cancelled;
            if (--waiter->gate_count > 0)
                continue;
            g_queue_unlink(&rules->parked, &waiter->link);
            g_queue_push_tail_link(&ready, &waiter->link);
        }
        g_clear_pointer(&task->waiters, g_ptr_array_unref);
        order_unref(task);
    }
}
