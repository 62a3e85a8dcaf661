#include "analysis/rules/order.h"

#include "analysis/rules/flushes.h"
#include "analysis/rules/host_memory.h"
#include "analysis/rules/lifetimes.h"

/* That one task waits for another. */
struct wait {
    struct task *waiter;
    struct wait *next; /* for the same one */
};

/* What a parked task needs once it gets its place. Its arrays follow it in one allocation. */
struct parking {
    GList link; /* its data is a reference to the task */
    uint32_t gate_count, after_count, use_count;
    struct task *after[];
};

static struct wait *waits_of(struct parking *parking)
{
    return (struct wait *)(parking->after + parking->after_count);
}

static struct packed_use *uses_of(struct parking *parking)
{
    return (struct packed_use *)(waits_of(parking) + parking->after_count);
}

void order_init(struct rules *rules)
{
    rules->chains = g_array_new(false, true, sizeof(struct chain));
    rules->idle_chains = g_array_new(false, false, sizeof(uint32_t));
}

static void unpark(struct task *task)
{
    struct parking *parking = g_steal_pointer(&task->parking);
    for (size_t i = 0; i < parking->after_count; i++)
        order_unref(parking->after[i]);
    for (size_t i = 0; i < parking->use_count; i++)
        uses_drop(&uses_of(parking)[i]);
    g_free(parking);
    order_unref(task);
}

void order_finish(struct rules *rules)
{
    for (GList *link = NULL; (link = g_queue_pop_head_link(&rules->parked));)
        unpark(link->data);
    g_array_unref(rules->chains);
    g_array_unref(rules->idle_chains);
    g_free(rules->after);
    g_free(rules->uses);
}

void order_finish_queue(struct queue_order *queue)
{
    order_unref(queue->barrier);
    g_clear_pointer(&queue->loose, g_ptr_array_unref);
}

void order_unref(void *data)
{
    struct task *task = data;
    if (!task || --task->references > 0)
        return;
    if (task->before || task->through || task->needs) {
        frontier_unref(task->before);
        frontier_unref(task->through);
        frontier_unref(task->needs);
    }
    slabs_give(&task->rules->task_slabs, task);
}

static bool end_chain_at(void *data, uint32_t index, uint64_t position)
{
    struct rules *rules = data;
    struct chain *chain = order_chain(rules, index);
    if (position <= chain->ended)
        return true;
    chain->ended = position;
    rules->end_count++;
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
    if (!task || order_has_ended(rules, task->stamp))
        return;
    if (rules->after_count == rules->after_capacity) {
        rules->after_capacity = 2 * rules->after_capacity + 4;
        rules->after = g_renew(struct task *, rules->after, rules->after_capacity);
    }
    rules->after[rules->after_count++] = task;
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

/* Gives the task its place, behind tasks that all have theirs. */
static void place(struct rules *rules, struct task *task, struct task *const *after, size_t after_count)
{
    bool has_chain = false;
    for (size_t i = 0; i < after_count; i++) {
        struct task *earlier = after[i];
        if (order_has_ended(rules, earlier->stamp))
            continue;
        if (!has_chain && order_chain(rules, earlier->stamp.chain)->last == earlier->stamp.position) {
            task->stamp.chain = earlier->stamp.chain;
            has_chain = true;
        } else if (after_count == 1) {
            frontier_join(&task->before, through(earlier));
            continue;
        } else if (!has_chain || earlier->stamp.chain != task->stamp.chain) {
            frontier_raise(&task->before, earlier->stamp.chain, earlier->stamp.position);
        }
        if (earlier->before)
            frontier_join(&task->before, earlier->before);
    }
    if (!has_chain)
        task->stamp.chain = take_chain(rules);
    order_chain(rules, task->stamp.chain)->last = task->stamp.position = ++rules->position;
}

static void park(struct rules *rules, struct task *task)
{
    size_t after_bytes = rules->after_count * (sizeof(struct task *) + sizeof(struct wait));
    struct parking *parking = task->parking =
        g_malloc(sizeof *parking + after_bytes + rules->use_count * sizeof(struct packed_use));
    *parking = (struct parking){{.data = order_ref(task)}, 0, (uint32_t)rules->after_count, (uint32_t)rules->use_count};
    for (size_t i = 0; i < rules->after_count; i++) {
        struct task *earlier = parking->after[i] = order_ref(rules->after[i]);
        if (earlier->stamp.position)
            continue;
        waits_of(parking)[i] = (struct wait){task, earlier->waiters};
        earlier->waiters = &waits_of(parking)[i];
        parking->gate_count++;
    }
    for (size_t i = 0; i < rules->use_count; i++) {
        if (!rules->uses[i].memory)
            host_memory_park(rules, task, &rules->uses[i].touch);
        uses_pack(&uses_of(parking)[i], &rules->uses[i]);
    }
    task->horizon = UINT64_MAX;
    g_queue_push_tail_link(&rules->parked, &parking->link);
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
        if (queue->swept_ends != rules->end_count)
            order_follow_queue(rules, queue, true); /* which drops those that have ended */
        queue->swept_ends = rules->end_count;
        queue->sweep_at = 2 * (size_t)queue->loose->len;
    }
    g_ptr_array_add(queue->loose, order_ref(task));
}

/* Copying a blank one is quicker than the way in which compilers clear a structure of this size. */
static struct task *new_task(struct rules *rules)
{
    static struct task blank = {.references = 1, .horizon = UINT64_MAX};
    struct task *task = slabs_take(&rules->task_slabs, sizeof *task);
    *task = blank;
    task->rules = rules;
    return task;
}

struct task *order_enqueue(struct rules *rules, struct queue_order *queue, struct label label, bool follows_all)
{
    const struct api_function *function = rules->call->function;
    struct task *task = new_task(rules);
    task->site = rules->site;
    task->queue = label;
    task->is_blocking = rules_number(rules, function->blocking) != 0;
    if (task->is_blocking) {
        task->horizon = rules_thread(rules)->blocked_at;
        /* Drivers return from a write once they have copied its source, which OpenCL 1.2 allowed. */
        task->awaited = function->moves == API_MOVES_WRITE ? AWAITED_START : AWAITED_END;
    }
    flushes_enqueue(rules, queue, task);
    bool is_held = false;
    for (size_t i = 0; i < rules->after_count; i++)
        is_held |= !rules->after[i]->stamp.position;
    if (is_held) {
        park(rules, task);
    } else {
        place(rules, task, rules->after, rules->after_count);
        uses_judge(rules, task, rules->uses, rules->use_count);
        order_await(rules, task, task->awaited);
    }
    join_queue(rules, queue, task, follows_all);
    rules->after_count = rules->use_count = 0;
    return task;
}

struct task *order_new_gate(struct rules *rules)
{
    return new_task(rules);
}

/* Puts those that waited only for it at the end of `ready`, in the order in which they were enqueued. */
static void wake_waiters(struct rules *rules, struct task *task, GQueue *ready)
{
    GList *last = ready->tail;
    for (const struct wait *wait = g_steal_pointer(&task->waiters); wait; wait = wait->next) {
        struct parking *parking = wait->waiter->parking;
        wait->waiter->is_cancelled |= task->is_cancelled;
        if (--parking->gate_count > 0)
            continue;
        g_queue_unlink(&rules->parked, &parking->link);
        g_queue_insert_after_link(ready, last, &parking->link);
    }
}

void order_open_gate(struct rules *rules, struct task *gate, bool has_failed)
{
    if (gate->serial || gate->stamp.position)
        return;
    gate->is_cancelled = has_failed;
    place(rules, gate, NULL, 0);
    order_await(rules, gate, AWAITED_END);
    GQueue ready = G_QUEUE_INIT;
    wake_waiters(rules, gate, &ready);
    for (GList *link = NULL; (link = g_queue_pop_head_link(&ready));) {
        struct task *task = link->data;
        struct parking *parking = task->parking;
        place(rules, task, parking->after, parking->after_count);
        for (size_t i = 0; i < parking->use_count; i++)
            uses_unpack(uses_add(rules), &uses_of(parking)[i]);
        uses_judge(rules, task, rules->uses, rules->use_count);
        rules->use_count = 0;
        order_await(rules, task, task->awaited);
        wake_waiters(rules, task, &ready);
        unpark(task);
    }
}
