#include "analysis/rules/rules.h"

#include "analysis/rules/advice.h"
#include "analysis/rules/enqueues.h"
#include "analysis/rules/flushes.h"
#include "analysis/rules/host_memory.h"
#include "analysis/rules/kernel_source.h"
#include "analysis/rules/lifetimes.h"

struct rules *rules_new(struct findings *findings, struct rules_options options)
{
    struct rules *rules = g_new0(struct rules, 1);
    rules->findings = findings;
    rules->options = options;
    rules->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    rules->advice = options.takes_notes ? advice_new() : NULL;
    order_init(rules);
    flushes_init(rules);
    return rules;
}

void rules_free(struct rules *rules)
{
    if (!rules)
        return;
    lifetimes_finish(rules);
    host_memory_finish(rules);
    order_finish(rules);
    flushes_finish(rules);
    advice_free(rules->advice);
    g_hash_table_unref(rules->threads);
    g_clear_pointer(&rules->stacks, g_hash_table_unref);
    slabs_finish(&rules->tracked_slabs);
    slabs_finish(&rules->task_slabs);
    slabs_finish(&rules->access_slabs);
    g_free(rules);
}

void rules_report(struct rules *rules, struct finding *draft, const char *format, ...)
{
    static const bool needs_all_commands[RULE_COUNT] = {
        [RULE_RACE] = true,
        [RULE_HOST_CHANGED] = true,
        [RULE_HOST_RACE] = true,
        [RULE_USE_WHILE_MAPPED] = true,
        [RULE_UNINITIALIZED_READ] = true,
        [RULE_MISSING_FLUSH] = true,
    };
    const char *doubt = NULL;
    if (draft->is_error && rules->misses_calls)
        doubt = "; but calls are missing that may explain it";
    else if (draft->is_error && needs_all_commands[draft->rule] && rules->is_half_blind)
        doubt = "; but the program uses an extension that may explain it";
    draft->is_error &= !doubt;
    struct finding *finding = findings_add(rules->findings, draft, rules->process);
    if (!finding)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    va_list parts;
    va_start(parts, format);
    g_string_vprintf(text, format, parts);
    va_end(parts);
    finding->text = g_strconcat(text->str, doubt, NULL);
    if (rules->options.found)
        rules->options.found(rules->options.data, finding);
}

struct rules_thread *rules_thread(struct rules *rules)
{
    uint32_t tid = rules->call->tid;
    if (rules->thread && rules->thread_id == tid)
        return rules->thread;
    rules->thread_id = tid;
    rules->thread = g_hash_table_lookup(rules->threads, word_pointer(tid));
    if (!rules->thread)
        g_hash_table_insert(rules->threads, word_pointer(tid), rules->thread = g_new0(struct rules_thread, 1));
    return rules->thread;
}

static GBytes *find_frames(struct rules *rules, const struct trace_call *call)
{
    void *key = word_pointer(call->stack);
    if (!rules->stacks)
        rules->stacks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    GBytes *frames = g_hash_table_lookup(rules->stacks, key);
    if (!frames && (frames = g_hash_table_lookup(call->process->stacks, key)))
        g_hash_table_insert(rules->stacks, key, g_bytes_ref(frames));
    return frames;
}

ALWAYS_INLINE GBytes *keep_frames(struct rules *rules, const struct trace_call *call)
{
    struct recent_stack *recent = &rules->recent_stacks[call->stack % COUNT_OF(rules->recent_stacks)];
    if (UNLIKELY(recent->key != call->stack || !recent->frames))
        *recent = (struct recent_stack){call->stack, find_frames(rules, call)};
    return recent->frames;
}

ALWAYS_INLINE void take_up(struct rules *rules, const struct trace_call *call)
{
    rules->call = call;
    rules->plan = plan_of(call->function);
    rules->process = call->process;
    GBytes *frames = call->stack ? keep_frames(rules, call) : NULL;
    rules->site = (struct site){call->function, NULL, frames, call->seq, call->tid, call->layout->is_hidden};
}

bool rules_is_early(const struct api_function *function, bool is_blocking)
{
    enum api_function_id id = function->id;
    return function->is_callback || enqueues_blocks(function, is_blocking) || id == API_clSetUserEventStatus ||
           id == API_clFlush || id == API_clReleaseCommandQueue;
}

bool rules_may_read_host(const struct api_function *function)
{
    struct side source;
    struct side target;
    sides_of(function, &source, &target);
    return function->moves == API_MOVES_WRITE || (function->moves == API_MOVES_COPY && source.memory >= 0 &&
                                                  function->fields[source.memory].type->kind == API_KIND_SVM);
}

bool rules_watch_host(const struct rules *rules)
{
    return rules->watches || rules->parked.length > 0;
}

/* The specification forbids it in these two kinds of callback. */
static void judge_callback(struct rules *rules)
{
    const struct trace_call *call = rules->call;
    struct rules_thread *thread = rules_thread(rules);
    if (thread->callback.function && call->depth <= thread->callback_depth) {
        thread->callback.function = NULL;
        rules->callback_count--;
    }
    if (!thread->callback.function) {
        if (rules->plan->role == ROLE_EVENT_CALLBACK || call->function->id == API_mem_destructor) {
            thread->callback = rules->site;
            thread->callback_depth = call->depth;
            rules->callback_count++;
        }
        return;
    }
    int8_t callback = rules->plan->callback;
    bool builds = callback >= 0 && call->function->fields[callback].type == &api_types[API_TYPE_BUILD_CALLBACK];
    if (builds ? rules_number(rules, callback) != 0 : !enqueues_call_blocks(call))
        return;
    rules_report(rules,
                 &(struct finding){.rule = RULE_BLOCKING_IN_CALLBACK,
                                   .is_error = true,
                                   .calls = {{"blocked by", rules->site}, {"inside", thread->callback}}},
                 "%s blocks inside a callback, which may hold up the very thread that it waits for",
                 call->function->name);
}

ALWAYS_INLINE void begin(struct rules *rules, const struct trace_call *call)
{
    const struct plan *plan = rules->plan;
    if (call->function->id == API_data_note) {
        host_memory_take_note(rules, call);
        if (rules->advice)
            advice_take_note(rules, call);
        return;
    }
    if (rules->open_waits->len > 0)
        flushes_judge_waits(rules, call->start_ns);
    if (rules->callback_count > 0 || call->function->is_callback)
        judge_callback(rules);
    lifetimes_begin(rules);
    if (plan->role != ROLE_SET_ARGUMENT && !plan->is_plain_count)
        enqueues_begin(rules);
}

static void describe_new(void *data, const struct api_type *type, uint64_t handle)
{
    struct rules *rules = data;
    const struct trace_call *call = rules->call;
    enum api_function_id id = call->function->id;
    struct tracked *made = lifetimes_track(rules, objects_find(&call->process->objects, type, handle, true));
    /* A command of a command buffer has no release. */
    if (!made || made->made.function || made->label.type != type || type == &api_types[API_TYPE_COMMAND])
        return;
    /* pocl returns a context with CL_DEVICE_NOT_FOUND, which no program can be expected to release. */
    if (call->status != CL_SUCCESS && id != API_clLinkProgram)
        return;
    made->made = rules->site;
    switch (made->kind) {
    case TRACKED_QUEUE:
        enqueues_describe_queue(rules, made);
        break;
    case TRACKED_SIGNAL:
        if (id == API_clCreateUserEvent && !made->signal)
            made->signal = order_new_gate(rules);
        break;
    case TRACKED_MEMORY:
        device_memory_describe(rules, made);
        break;
    case TRACKED_KERNEL:
        arguments_describe(rules, made);
        break;
    case TRACKED_PROGRAM:
        if (id == API_clCreateProgramWithSource)
            made->source = kernel_source_new(call);
        break;
    case TRACKED_OTHER:
        if (id == API_clCreateCommandBufferKHR) {
            made->recorded_queue =
                lifetimes_ref(lifetimes_find(rules, API_TYPE_QUEUE, rules_number(rules, 1), TRACKED_QUEUE));
            rules->is_half_blind |= rules_number(rules, 0) > 1; /* it orders several queues */
        }
        break;
    }
}

static void fill_mentioned(void *data, const struct api_type *type, uint64_t handle)
{
    struct rules *rules = data;
    struct tracked *tracked = lifetimes_track(rules, objects_find(&rules->call->process->objects, type, handle, false));
    if (tracked && tracked->kind == TRACKED_MEMORY)
        device_memory_fill(tracked);
    if (tracked && tracked->kind == TRACKED_KERNEL)
        arguments_fill(&tracked->kernel);
}

static void visit_fields(struct rules *rules, uint32_t fields, handle_visitor visit)
{
    for (; fields; fields &= fields - 1)
        trace_call_visit(rules->call, __builtin_ctz(fields), visit, rules);
}

static void end_any(struct rules *rules, const struct trace_call *call)
{
    if (call->function->id == API_data_note)
        return;
    const struct plan *plan = rules->plan;
    visit_fields(rules, call->layout->created_fields, describe_new);
    if (call->status == CL_SUCCESS) {
        if (plan->role == ROLE_SET_ARGUMENT)
            arguments_set(rules);
        if (plan->is_opaque)
            visit_fields(rules, plan->inputs, fill_mentioned);
        rules->reaches_all_svm |= plan->role == ROLE_SET_EXEC_INFO;
        rules->is_half_blind |= !plan->is_known || trace_call_is_untraced(call);
    }
    if (rules->advice)
        advice_take_call(rules);
    enqueues_end(rules);
    lifetimes_end(rules);
    if (call->function->moves == API_MOVES_WRITE)
        rules_thread(rules)->upload_hash = 0;
}

/* Most calls are of the first two kinds, and concern only one part of the engine. */
ALWAYS_INLINE void end(struct rules *rules, const struct trace_call *call)
{
    if (call->function->id == API_clSetKernelArg && call->status == CL_SUCCESS)
        arguments_set(rules);
    else if (rules->plan->is_plain_count && call->status == CL_SUCCESS)
        lifetimes_recount(rules);
    else
        end_any(rules, call);
}

void rules_end(struct rules *rules, const struct trace_call *call)
{
    take_up(rules, call);
    end(rules, call);
}

__attribute__((noinline)) static void take_any(struct rules *rules, const struct trace_call *call)
{
    take_up(rules, call);
    begin(rules, call);
    if (call->is_finished)
        end(rules, call);
}

void rules_take(struct rules *rules, const struct trace_call *call)
{
    bool is_plain = call->function->id == API_clSetKernelArg && call->is_finished && call->status == CL_SUCCESS &&
                    rules->callback_count == 0 && rules->open_waits->len == 0;
    if (!is_plain || !arguments_set_again(call))
        take_any(rules, call);
}

void rules_miss_calls(struct rules *rules)
{
    rules->misses_calls = true;
}

void rules_settle(struct rules *rules)
{
    flushes_settle(rules);
}
