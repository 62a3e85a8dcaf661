#include "testkit/feed.h"

#include "base/hash.h"
#include "testkit/callers.h"
#include "trace/read/effects.h"
#include "tracer/guest.h"

#include <unistd.h>

struct feed feed = {.lock = PTHREAD_MUTEX_INITIALIZER};

static const struct tracer_control *tracer;
static struct memory_use memory;
static struct layout layouts[API_FUNCTION_COUNT];
static _Atomic uint64_t last_seq;

/* Functions whose calls we may have to take before the driver does. The others cost one turn of the lock, not two. */
static bool may_be_early[API_FUNCTION_COUNT];

/* A call's mark is 0, or the life of the engine that has seen it begin, or this. */
enum { MARK_DONE = 1 };
static uint64_t engine_life = MARK_DONE;

/* The mock speaks with its lock held, so its words wait here for the end of a call. */
static char *_Atomic latest_complaint;

const struct layout *feed_layout(enum api_function_id id)
{
    return &layouts[id];
}

bool feed_is_owed(const struct object *object)
{
    return object->references > 0 && !object->is_implicit && object->type != &api_types[API_TYPE_COMMAND];
}

static bool hash_span(void *data, const struct span *span, uint64_t *hash)
{
    (void)data;
    uintptr_t known_page = 0;
    *hash = 0;
    for (uint64_t offset = 0, total = span_bytes(span); offset < total;) {
        uint64_t address = span_address(span, offset);
        size_t bytes = span_run_bytes(span, offset, total - offset);
        if (guest_probe(&known_page, address, bytes) != bytes)
            return false;
        *hash = hash_bytes(word_pointer(address), bytes, *hash);
        offset += bytes;
    }
    return true;
}

static void hear_mock(enum mock_misuse kind, const char *text, void *data)
{
    (void)data;
    switch (kind) {
    case MOCK_MISUSE_UNFLUSHED:
        g_free(atomic_exchange(&latest_complaint, g_strdup(text)));
        break;
    }
}

static void tell_finding(void *data, const struct finding *finding)
{
    if (feed.found)
        feed.found(data, finding);
}

static bool has_error(enum rule rule)
{
    for (size_t i = 0; feed.findings.list && i < feed.findings.list->len; i++) {
        const struct finding *finding = feed.findings.list->pdata[i];
        if (finding->rule == rule && finding->is_error)
            return true;
    }
    return false;
}

/* The rules mostly see the same in the calls, and say it better. `call` may be NULL. */
static void take_complaint(const struct trace_call *call)
{
    g_autofree char *complaint = atomic_exchange(&latest_complaint, NULL);
    if (!complaint || !feed.rules)
        return;
    rules_settle(feed.rules);
    struct finding draft = {.rule = RULE_MISSING_FLUSH, .is_error = true};
    if (call) {
        GBytes *frames = g_hash_table_lookup(feed.process.stacks, word_pointer(call->stack));
        draft.calls[0] = (struct finding_call){"seen in", {call->function, NULL, frames, call->seq, call->tid, false}};
    }
    struct finding *finding = has_error(draft.rule) ? NULL : findings_add(&feed.findings, &draft, &feed.process);
    if (!finding)
        return;
    finding->text = g_steal_pointer(&complaint);
    tell_finding(NULL, finding);
}

void feed_settle(void)
{
    if (feed.rules)
        rules_settle(feed.rules);
    take_complaint(NULL);
}

void feed_stop_rules(void)
{
    g_clear_pointer(&feed.rules, rules_free);
    engine_life++;
}

void feed_restart(void)
{
    feed_stop_rules();
    take_complaint(NULL);
    findings_finish(&feed.findings);
    objects_finish(&feed.process.objects);
    objects_init(&feed.process.objects, &memory);
    feed.rules = rules_new(&feed.findings, (struct rules_options){.hash = hash_span, .found = tell_finding});
    last_seq = 0;
}

ALWAYS_INLINE void fill_call(struct trace_call *call, const struct heard_call *heard, bool is_finished)
{
    /* Not zeroed as a whole, which would cost as much as all the rest. */
    memset(call, 0, offsetof(struct trace_call, values));
    call->function = &api_functions[heard->function];
    call->layout = &layouts[heard->function];
    call->process = &feed.process;
    call->seq = heard->seq;
    call->tid = heard->tid;
    call->depth = heard->depth;
    call->stack = heard->stack;
    call->is_finished = is_finished;
    call->status = heard->status;
    call->reason = heard->reason;
    memcpy(call->values, heard->values, call->function->field_count * sizeof *call->values);
}

ALWAYS_INLINE void finish_call(const struct trace_call *call, bool has_begun)
{
    effects_apply(call, UINT64_MAX);
    if (feed.rules && !has_begun)
        rules_take(feed.rules, call);
    else if (feed.rules)
        rules_end(feed.rules, call);
    if (UNLIKELY(latest_complaint))
        take_complaint(call);
    if (feed.log)
        feed.log(call);
    if (feed.count)
        feed.count(call);
}

static uint64_t note_caller(enum api_function_id id)
{
    if (!feed.rules || api_functions[id].is_callback)
        return 0;
    /* The caller of a creation is often a wrapper, such as the C++ bindings. Commands are too many to afford it. */
    bool wants_stack = api_functions[id].event >= 0 ? feed.takes_stacks : layouts[id].created_fields != 0;
    return callers_note(feed.process.stacks, tracer, id, wants_stack);
}

/* Once the driver has freed an address, another thread may get it. Such a call has no outputs to wait for. */
static bool is_whole_at_start(const struct api_function *function)
{
    return function->freed >= 0 && !function->has_status;
}

__attribute__((noinline)) static void begin_early(struct heard_call *heard)
{
    struct trace_call call;
    bool is_whole = is_whole_at_start(&api_functions[heard->function]);
    pthread_mutex_lock(&feed.lock);
    heard->stack = note_caller(heard->function);
    fill_call(&call, heard, is_whole);
    if (is_whole) {
        finish_call(&call, false);
        heard->mark = MARK_DONE;
    } else if (feed.rules && rules_is_early(&call)) {
        effects_apply(&call, UINT64_MAX);
        rules_begin(feed.rules, &call);
        heard->mark = engine_life;
    }
    pthread_mutex_unlock(&feed.lock);
}

static void begin_call(struct heard_call *heard)
{
    heard->seq = ++last_seq;
    heard->mark = 0;
    if (may_be_early[heard->function])
        begin_early(heard);
}

static void end_call(struct heard_call *heard)
{
    if (heard->mark == MARK_DONE)
        return;
    struct trace_call call;
    pthread_mutex_lock(&feed.lock);
    if (!may_be_early[heard->function])
        heard->stack = note_caller(heard->function);
    fill_call(&call, heard, true);
    finish_call(&call, heard->mark == engine_life);
    pthread_mutex_unlock(&feed.lock);
}

const struct listener feed_listener = {begin_call, end_call};

static void before_fork(void)
{
    pthread_mutex_lock(&feed.lock);
}

static void after_fork_in_parent(void)
{
    pthread_mutex_unlock(&feed.lock);
}

/* What the child inherits is for its parent to release and to answer for. */
static void after_fork_in_child(void)
{
    bool had_rules = feed.rules;
    feed.process.file.header.pid = (uint32_t)getpid();
    feed_restart();
    if (!had_rules)
        feed_stop_rules();
    if (feed.forked)
        feed.forked();
    pthread_mutex_unlock(&feed.lock);
}

static void study_functions(void)
{
    struct trace_call blocking = {0};
    for (size_t i = 0; i < COUNT_OF(blocking.values); i++)
        blocking.values[i].word = CL_TRUE;
    for (size_t id = 0; id < API_FUNCTION_COUNT; id++) {
        layout_init(&layouts[id], blocking.function = &api_functions[id]);
        may_be_early[id] = is_whole_at_start(blocking.function) || rules_is_early(&blocking);
    }
}

void feed_init(const struct tracer_control *control, const struct mock_control *mock)
{
    tracer = control;
    feed.process.file.header.pid = (uint32_t)getpid();
    feed.process.stacks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    study_functions();
    feed_restart();
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    mock->set_listener(hear_mock, NULL);
    tracer->set_listener(&feed_listener);
}
