#include "analysis/rules/lifetimes.h"

#include "analysis/rules/flushes.h"
#include "analysis/rules/kernel_source.h"

enum { MOST_FREED = 1 << 12 };

/* NOLINTNEXTLINE(misc-no-recursion): a command buffer holds a queue, which holds no object */
void lifetimes_unref(void *data)
{
    struct tracked *tracked = data;
    if (!tracked || --tracked->references > 0)
        return;
    switch (tracked->kind) {
    case TRACKED_OTHER:
        lifetimes_unref(tracked->recorded_queue);
        break;
    case TRACKED_QUEUE:
        flushes_return_lane(tracked->rules, tracked->queue.lane);
        order_finish_queue(&tracked->queue);
        break;
    case TRACKED_SIGNAL:
        order_unref(tracked->signal);
        break;
    case TRACKED_MEMORY:
        device_memory_free(tracked->rules, tracked->memory);
        break;
    case TRACKED_KERNEL:
        arguments_finish(&tracked->kernel);
        break;
    case TRACKED_PROGRAM:
        kernel_source_unref(tracked->source);
        break;
    }
    slabs_give(&tracked->rules->tracked_slabs, tracked);
}

static bool is_leak(const struct tracked *tracked)
{
    /* One that a fault has kept alive is none. */
    return tracked->made.function && !tracked->is_released && !(tracked->object && object_is_excused(tracked->object));
}

static void forget(struct tracked *tracked)
{
    if (tracked->object)
        tracked->object->attached = NULL;
    tracked->object = NULL;
    g_queue_unlink(&tracked->rules->tracked, &tracked->link);
    lifetimes_unref(tracked);
}

/* The reader lets go of all objects when their process ends, which is before we hear of that. */
static void detach(void *data)
{
    struct tracked *tracked = data;
    bool is_kept = is_leak(tracked);
    tracked->object = NULL;
    if (!is_kept)
        forget(tracked);
}

static enum tracked_kind kind_of(const struct api_type *type)
{
    static const enum tracked_kind kinds[API_TYPE_COUNT] = {
        [API_TYPE_QUEUE] = TRACKED_QUEUE,      [API_TYPE_EVENT] = TRACKED_SIGNAL, [API_TYPE_MEM] = TRACKED_MEMORY,
        [API_TYPE_SEMAPHORE] = TRACKED_SIGNAL, [API_TYPE_SVM] = TRACKED_MEMORY,   [API_TYPE_KERNEL] = TRACKED_KERNEL,
        [API_TYPE_PROGRAM] = TRACKED_PROGRAM,
    };
    return kinds[type->family - api_types];
}

struct tracked *lifetimes_attach(struct rules *rules, struct object *object)
{
    struct tracked *tracked = slabs_take(&rules->tracked_slabs, sizeof *tracked);
    /* Member by member: compilers clear a structure of this size in a way that takes longer than all the rest. */
    tracked->references = 1;
    tracked->rules = rules;
    tracked->object = object;
    tracked->label = (struct label){object->type, object->number};
    tracked->made = tracked->released = (struct site){0};
    tracked->is_released = tracked->is_lent = tracked->is_called_back = false;
    tracked->kind = kind_of(object->type);
    tracked->link = (GList){.data = object->attached = tracked};
    memset(&tracked->queue, 0, sizeof *tracked - offsetof(struct tracked, queue));
    object->detach = detach;
    g_queue_push_tail_link(&rules->tracked, &tracked->link);
    if (tracked->kind == TRACKED_QUEUE)
        tracked->queue.lane = flushes_take_lane(rules, tracked->label);
    if (tracked->kind == TRACKED_MEMORY)
        tracked->memory = device_memory_new(object);
    return tracked;
}

static void report_released(struct rules *rules, const struct tracked *tracked, bool releases)
{
    rules_report(rules,
                 &(struct finding){.rule = releases ? RULE_DOUBLE_RELEASE : RULE_USE_AFTER_RELEASE,
                                   .is_error = true,
                                   .calls = {{releases ? "released again by" : "used by", rules->site},
                                             {"released by", tracked->released},
                                             {"made by", tracked->made}},
                                   .objects = {tracked->label}},
                 releases ? LABEL_FORMAT " is released more often than it was made and retained"
                          : LABEL_FORMAT " is used after its last release",
                 LABEL_PARTS(tracked->label));
}

void lifetimes_judge_use(struct rules *rules, const struct tracked *tracked)
{
    if (tracked->is_released && !tracked->is_lent && !(tracked->is_called_back && rules->call->depth > 0))
        report_released(rules, tracked, false);
}

static void report_unset_event(struct rules *rules)
{
    rules_report(rules,
                 &(struct finding){.rule = RULE_UNSET_EVENT,
                                   .is_error = true,
                                   .calls = {{"used by", rules->site}, {"left unset by", rules->failed_enqueue}}},
                 "%s is given an event that was never set, as %s had failed", rules->call->function->name,
                 rules->failed_enqueue.function->name);
}

/* The reader forgets an allocation at once. Where host memory will do as well, the address may have become that. */
static const struct tracked *find_freed(const struct rules *rules, uint64_t address)
{
    const struct api_function *function = rules->call->function;
    bool takes_host_memory = function->moves == API_MOVES_COPY || function->host >= 0 || rules->plan->answer >= 0 ||
                             function->id == API_clCommandSVMMemcpyKHR;
    return rules->freed && !takes_host_memory ? g_hash_table_lookup(rules->freed, word_pointer(address)) : NULL;
}

static void judge_handle(void *data, const struct api_type *type, uint64_t handle)
{
    struct rules *rules = data;
    const struct api_function *function = rules->call->function;
    const struct object *object = objects_find(&rules->call->process->objects, type, handle, false);
    const struct tracked *tracked = object ? object->attached : find_freed(rules, handle);
    if (object && !(tracked && tracked->is_released))
        return;
    bool may_be_unset = type == &api_types[API_TYPE_EVENT] && rules->failed_enqueue.function;
    /* After a failure the variable has garbage, or the event that it had before. */
    if (may_be_unset && (!tracked || (tracked->released.seq < rules->failed_enqueue.seq && rules->plan->events >= 0)))
        report_unset_event(rules);
    else if (tracked && (function->releases || (function->freed >= 0 && type->kind == API_KIND_SVM)))
        report_released(rules, tracked, true);
    else if (tracked)
        lifetimes_judge_use(rules, tracked);
}

static void lend(void *data, const struct api_type *type, uint64_t handle)
{
    struct rules *rules = data;
    struct tracked *tracked = lifetimes_track(rules, objects_find(&rules->call->process->objects, type, handle, false));
    if (tracked)
        *(rules->call->function->is_callback ? &tracked->is_called_back : &tracked->is_lent) = true;
}

static bool lists_null(struct trace_value events)
{
    for (size_t i = 0; events.bytes && i < events.word / sizeof(cl_event); i++)
        if (!word_at(events.bytes, i))
            return true;
    return false;
}

void lifetimes_judge_handles(struct rules *rules)
{
    const struct trace_call *call = rules->call;
    bool is_callback = call->function->is_callback;
    for (uint32_t rest = rules->plan->inputs; rest; rest &= rest - 1) {
        if (call->values[__builtin_ctz(rest)].word)
            trace_call_visit(call, __builtin_ctz(rest), is_callback ? lend : judge_handle, rules);
    }
    if (rules->failed_enqueue.function && rules->plan->events >= 0 && lists_null(call->values[rules->plan->events]))
        report_unset_event(rules);
}

static void release(struct rules *rules, struct tracked *tracked)
{
    tracked->is_released = true;
    tracked->released = rules->site;
    tracked->is_lent = false;
    /* The reader remembers many released objects, and sources are large. */
    if (tracked->kind == TRACKED_PROGRAM)
        g_clear_pointer(&tracked->source, kernel_source_unref);
    if (tracked->kind == TRACKED_KERNEL) {
        arguments_finish(&tracked->kernel);
        tracked->kernel = (struct kernel_arguments){.name = tracked->kernel.name};
    }
}

static void free_allocation(void *data, const struct api_type *type, uint64_t address)
{
    struct rules *rules = data;
    const struct api_function *function = rules->call->function;
    struct tracked *tracked = lifetimes_find(rules, (enum api_type_id)(type - api_types), address, TRACKED_MEMORY);
    if (!tracked || tracked->object->handle != address)
        return;
    if (rules_number(rules, rules->plan->callback)) {
        tracked->made.function = NULL; /* the callback is to free it, where the reader no longer knows it */
        return;
    }
    if (function->event < 0 && !function->waits)
        device_memory_judge_free(rules, tracked);
    release(rules, tracked);
    if (!rules->freed)
        rules->freed = g_hash_table_new_full(NULL, NULL, NULL, lifetimes_unref);
    if (g_hash_table_size(rules->freed) == MOST_FREED)
        g_hash_table_remove_all(rules->freed);
    g_hash_table_insert(rules->freed, word_pointer(address), lifetimes_ref(tracked));
}

void lifetimes_end(struct rules *rules)
{
    const struct trace_call *call = rules->call;
    const struct api_function *function = call->function;
    if (call->status != CL_SUCCESS) {
        if (function->event >= 0 && call->values[function->event].word)
            rules->failed_enqueue = rules->site;
        return;
    }
    int8_t answer = rules->plan->answer;
    if (answer >= 0 && trace_call_type(call, answer)->holds_handles)
        trace_call_visit(call, answer, lend, rules);
    if (function->freed >= 0)
        trace_call_visit(call, function->freed, free_allocation, rules);
    if (function->retains || function->releases)
        lifetimes_recount(rules);
}

void lifetimes_recount(struct rules *rules)
{
    struct object *subject = trace_call_object(rules->call, 0);
    struct tracked *tracked = subject && !subject->is_implicit ? lifetimes_track(rules, subject) : NULL;
    if (tracked && subject->references > 0)
        tracked->is_released = false;
    else if (tracked && !tracked->is_released)
        release(rules, tracked);
}

void rules_judge_leaks(struct rules *rules)
{
    for (GList *link = rules->tracked.head, *next = NULL; link; link = next) {
        struct tracked *tracked = link->data;
        next = link->next;
        if (!is_leak(tracked))
            continue;
        rules_report(rules,
                     &(struct finding){.rule = RULE_LEAK,
                                       .is_error = true,
                                       .calls = {{"made by", tracked->made}},
                                       .objects = {tracked->label}},
                     LABEL_FORMAT " is never released", LABEL_PARTS(tracked->label));
        tracked->made.function = NULL;
        if (!tracked->object)
            forget(tracked);
    }
}

void lifetimes_finish(struct rules *rules)
{
    g_clear_pointer(&rules->freed, g_hash_table_unref);
    for (GList *link = rules->tracked.head, *next = NULL; link; link = next) {
        next = link->next;
        forget(link->data);
    }
}
