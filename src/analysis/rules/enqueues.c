#include "analysis/rules/enqueues.h"

#include "analysis/rules/flushes.h"
#include "analysis/rules/host_memory.h"
#include "analysis/rules/lifetimes.h"
#include "trace/read/items.h"

void enqueues_describe_queue(struct rules *rules, struct tracked *made)
{
    enum { PROPERTIES = 2 };
    const struct trace_call *call = rules->call;
    const struct api_type *type = call->function->fields[PROPERTIES].type;
    uint64_t flags = type->kind == API_KIND_FLAGS ? rules_number(rules, PROPERTIES) : 0;
    struct items items = items_of(type, call->values[PROPERTIES]);
    for (struct item item; items_next(&items, &item);)
        if (item.key == CL_QUEUE_PROPERTIES)
            flags = trace_value_number(item.value);
    made->queue.is_out_of_order = flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
}

static size_t list_length(const struct rules *rules, int field)
{
    return field >= 0 && rules->call->values[field].bytes ? rules->call->values[field].word / sizeof(void *) : 0;
}

static struct tracked *signal_in_list(struct rules *rules, int field, size_t index)
{
    enum api_type_id type = field == rules->plan->events ? API_TYPE_EVENT : API_TYPE_SEMAPHORE;
    return lifetimes_find(rules, type, word_at(rules->call->values[field].bytes, index), TRACKED_SIGNAL);
}

static void follow_list(struct rules *rules, int field)
{
    for (size_t i = 0; i < list_length(rules, field); i++) {
        const struct tracked *tracked = signal_in_list(rules, field, i);
        order_follow(rules, tracked ? tracked->signal : NULL);
        /* It is signalled later, or by another API. */
        rules->is_half_blind |= tracked && !tracked->signal && field == rules->plan->semaphores;
    }
}

static struct tracked *find_queue(struct rules *rules)
{
    enum { QUEUES = 1 };
    const struct api_function *function = rules->call->function;
    if (function->id != API_clEnqueueCommandBufferKHR)
        return lifetimes_at(rules, function->queue, TRACKED_QUEUE);
    if (list_length(rules, QUEUES) > 0)
        return lifetimes_find(rules, API_TYPE_QUEUE, rules_number(rules, QUEUES), TRACKED_QUEUE);
    const struct tracked *recorded = lifetimes_at(rules, rules->plan->command_buffer, TRACKED_OTHER);
    return recorded ? recorded->recorded_queue : NULL;
}

/* Fills rules->after for a command or a wait. Returns whether that is all of the queue. */
static bool follow(struct rules *rules, struct tracked *queue)
{
    bool follows_all = rules->call->function->id == API_clFinish ||
                       (rules->plan->is_marker && list_length(rules, rules->plan->events) == 0);
    if (queue)
        order_follow_queue(rules, &queue->queue, follows_all || !queue->queue.is_out_of_order);
    follow_list(rules, rules->plan->events);
    return follows_all || (queue && !queue->queue.is_out_of_order);
}

static void begin_wait(struct rules *rules)
{
    struct tracked *queue = find_queue(rules);
    rules_thread(rules)->blocked_at = rules->position;
    follow(rules, queue);
    if (queue)
        flushes_flush(rules, queue->queue.lane);
    /* Waiting for an event flushes its queue, even if it has ended. */
    for (size_t i = 0; !queue && i < list_length(rules, rules->plan->events); i++) {
        const struct tracked *event = signal_in_list(rules, rules->plan->events, i);
        if (event && event->signal && event->signal->serial)
            flushes_flush(rules, event->signal->lane);
    }
    flushes_begin_wait(rules);
    rules->after_count = 0;
}

static struct task *task_of_subject(struct rules *rules)
{
    const struct tracked *event = lifetimes_at(rules, 0, TRACKED_SIGNAL);
    return event ? event->signal : NULL;
}

static enum awaited awaited_at(cl_int status)
{
    return status <= CL_COMPLETE ? AWAITED_END : status == CL_RUNNING ? AWAITED_START : AWAITED_NOT;
}

void enqueues_begin(struct rules *rules)
{
    enum { STATUS = 1 };
    const struct trace_call *call = rules->call;
    enum api_function_id id = call->function->id;
    if (enqueues_call_blocks(call)) {
        begin_wait(rules);
    } else if (id == API_clFlush || id == API_clReleaseCommandQueue) {
        const struct tracked *queue = find_queue(rules);
        if (queue)
            flushes_flush(rules, queue->queue.lane);
    } else if (rules->plan->role == ROLE_EVENT_CALLBACK) {
        order_await(rules, task_of_subject(rules), awaited_at((cl_int)rules_number(rules, STATUS)));
    } else if (id == API_clSetUserEventStatus) {
        struct task *gate = task_of_subject(rules);
        cl_int status = (cl_int)rules_number(rules, STATUS);
        if (gate && status <= CL_COMPLETE && call->status == CL_SUCCESS)
            order_open_gate(rules, gate, status < CL_COMPLETE);
    } else if (id == API_mem_destructor) {
        struct tracked *memory = lifetimes_at(rules, 0, TRACKED_MEMORY);
        if (memory && !memory->memory->root)
            accesses_end(rules, &memory->memory->accesses);
    }
}

static void end_wait(struct rules *rules)
{
    follow(rules, find_queue(rules));
    for (size_t i = 0; i < rules->after_count; i++)
        order_await(rules, rules->after[i], AWAITED_END);
    rules->after_count = 0;
}

static void give_signal(struct tracked *tracked, struct task *task)
{
    if (!tracked)
        return;
    order_unref(tracked->signal);
    tracked->signal = task ? order_ref(task) : NULL;
}

static void enqueue(struct rules *rules)
{
    const struct api_function *function = rules->call->function;
    const struct plan *plan = rules->plan;
    struct tracked *queue = find_queue(rules);
    if (!queue) {
        rules->use_count = 0;
        rules->is_half_blind = true;
        return;
    }
    /* The program's own code will run as a command, in order with the transfers. */
    if (rules_number(rules, plan->callback))
        host_memory_excuse(rules, &(struct interval){.end = UINT64_MAX});
    bool follows_all = follow(rules, queue);
    bool signals = function->id == API_clEnqueueSignalSemaphoresKHR;
    if (!signals)
        follow_list(rules, plan->semaphores);
    uses_add_transfer(rules);
    struct task *task = order_enqueue(rules, &queue->queue, queue->label, follows_all);
    give_signal(lifetimes_at(rules, function->event, TRACKED_SIGNAL), task);
    for (size_t i = 0; i < list_length(rules, plan->semaphores); i++)
        give_signal(signal_in_list(rules, plan->semaphores, i), signals ? task : NULL);
    order_unref(task);
}

static void hear_status(struct rules *rules)
{
    enum { NAME = 1 };
    struct trace_value answer = rules->call->values[rules->plan->answer];
    bool is_timing = rules->plan->role == ROLE_TIMES_QUERY;
    if (!is_timing && (rules_number(rules, NAME) != CL_EVENT_COMMAND_EXECUTION_STATUS || !answer.bytes))
        return;
    struct task *task = task_of_subject(rules);
    /* Times are there only once a command is complete. */
    cl_int status = is_timing ? CL_COMPLETE : (cl_int)trace_value_number(answer);
    if (task && !is_timing && status >= CL_COMPLETE)
        flushes_poll(rules, task, status == CL_COMPLETE);
    order_await(rules, task, awaited_at(status));
}

static void change_queue(struct rules *rules)
{
    enum { FLAGS = 1, ENABLE };
    struct tracked *queue = find_queue(rules);
    if (!queue || !(rules_number(rules, FLAGS) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
        return;
    /* OpenCL 1.0 has the change wait for all commands. */
    queue->queue.is_out_of_order = false;
    flushes_flush(rules, queue->queue.lane);
    end_wait(rules);
    queue->queue.is_out_of_order = rules_number(rules, ENABLE) != 0;
}

void enqueues_end(struct rules *rules)
{
    const struct trace_call *call = rules->call;
    const struct api_function *function = call->function;
    enum role role = rules->plan->role;
    bool is_command = function->event >= 0 || rules->plan->is_marker;
    if (is_command && function->kernel >= 0)
        arguments_launch(rules);
    if (enqueues_call_blocks(call)) {
        flushes_end_wait(rules);
        /* If a wait fails for anything but its arguments, no program can do more to see the commands end. */
        if (call->status > CL_INVALID_VALUE && !(is_command && call->status == CL_SUCCESS))
            end_wait(rules);
    }
    if (call->status != CL_SUCCESS)
        return;
    if (is_command)
        enqueue(rules);
    else if (role == ROLE_EVENT_QUERY || role == ROLE_TIMES_QUERY)
        hear_status(rules);
    else if (function->id == API_clSetCommandQueueProperty)
        change_queue(rules);
}
