#include "testkit/feed.h"

#include "base/detached.h"
#include "base/hash.h"
#include "testkit/callers.h"
#include "testkit/journal.h"
#include "trace/read/effects.h"
#include "tracer/guest.h"

#include <unistd.h>

/* Fewer waiting calls are not worth a thread. */
enum { HELPED_BYTES = 128 << 10 };

enum { MARK_WHOLE, MARK_BEGINNING = FEED_MARK_BEGINNING, MARK_END };

/* While a call is with the driver, its own flags are 0; or the life of the engine that has seen it begin; or this. */
enum { ALL_DONE = HEARD_FIRST_OWN };

struct feed feed;
struct listener feed_listener;

/* The listener's lock comes first. This one alone is enough to take calls from full chunks, and what that reads changes
 * only under both. */
static struct lock engine_lock = LOCK_INITIALIZER;
static _Alignas(FEED_APART) struct journal_reader reader;

/* Under the listener's lock. */
static uint64_t engine_life = ALL_DONE;
static bool is_prompt; /* the rules watch host memory, and so must see each call at its time */
static struct habit {
    bool is_known, may_read_host;
    bool is_plain[2]; /* it needs no more than its caller; by whether commands get their stacks */
} habits[API_FUNCTION_COUNT];

static _Atomic bool has_helper;

/* The mock speaks with its lock held, so its words wait here for the end of a call. */
static char *_Atomic latest_complaint;

void feed_lock(void)
{
    lock_take(&feed_listener.lock);
    lock_take(&engine_lock);
}

bool feed_lock_at_exit(void)
{
    if (!lock_take_within(&feed_listener.lock, 2))
        return false;
    lock_take(&engine_lock);
    return true;
}

void feed_unlock(void)
{
    lock_give(&engine_lock);
    lock_give(&feed_listener.lock);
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

static void note_launch(const struct trace_call *call)
{
    const struct object *kernel = trace_call_object(call, call->function->kernel);
    const char *name = kernel && kernel->name ? kernel->name : "?";
    GArray *turns = feed.turns;
    if (turns->len == 0 || strcmp(g_array_index(turns, struct feed_turn, turns->len - 1).kernel, name) != 0)
        g_array_append_vals(turns, &(struct feed_turn){feed.call_count, g_intern_string(name)}, 1);
}

ALWAYS_INLINE void take_call(void)
{
    struct trace_call *call = journal_read(&reader);
    call->process = &feed.process;
    call->is_finished = reader.mark != MARK_BEGINNING;
    effects_apply(call, UINT64_MAX);
    if (feed.rules && reader.mark == MARK_END)
        rules_end(feed.rules, call);
    else if (feed.rules)
        rules_take(feed.rules, call);
    if (!call->is_finished)
        return;
    if (feed.log == FEED_LOG_WHOLE && feed_is_launch(call))
        note_launch(call);
    feed.call_count++;
    if (feed.count)
        feed.count(call);
}

/* Those that wait in one chunk. Returns whether there were any. */
static bool take_calls(bool is_full_only)
{
    const uint8_t *end = journal_look(&reader, is_full_only);
    if (reader.at == end)
        return false;
    while (reader.at < end)
        take_call();
    return true;
}

void feed_catch_up(void)
{
    while (take_calls(false) && reader.at != feed_listener.next)
        continue;
    is_prompt = feed.rules && rules_watch_host(feed.rules);
}

/* It never meets a call that makes the rules read host memory, since such a one does not wait. */
static void *help(void *unused)
{
    for (bool goes_on = true; goes_on;) {
        lock_take(&engine_lock);
        goes_on = take_calls(true);
        lock_give(&engine_lock);
    }
    has_helper = false;
    return unused;
}

static bool make_room(size_t bytes)
{
    size_t log_bytes = journal_bytes() + bytes + feed_listener.start_count * FEED_ENTRY_BYTES;
    if (feed.log == FEED_LOG_WHOLE && log_bytes <= (size_t)FEED_LOG_MIB << 20 && journal_make_room(bytes)) {
        bool needs_help = journal_bytes() >= HELPED_BYTES && !feed.found && !is_prompt && !lock_needs_mutexes();
        if (needs_help && !atomic_exchange(&has_helper, true) && !detached_start(help, NULL))
            has_helper = false;
        return true;
    }
    lock_take(&engine_lock);
    feed_catch_up();
    journal_discard(&reader);
    feed.log = feed.log == FEED_LOG_OFF ? FEED_LOG_OFF : FEED_LOG_FULL;
    bool has_room = journal_make_room(bytes);
    if (!has_room && feed.rules)
        rules_miss_calls(feed.rules);
    lock_give(&engine_lock);
    return has_room;
}

void feed_settle(void)
{
    feed_catch_up();
    if (feed.rules)
        rules_settle(feed.rules);
    take_complaint(NULL);
}

void feed_stop_rules(void)
{
    g_clear_pointer(&feed.rules, rules_free);
    engine_life += HEARD_FIRST_OWN;
    is_prompt = false;
}

void feed_restart(void)
{
    feed_stop_rules();
    take_complaint(NULL);
    findings_finish(&feed.findings);
    objects_finish(&feed.process.objects);
    objects_init(&feed.process.objects, &feed.memory);
    feed.rules = rules_new(&feed.findings, (struct rules_options){.hash = hash_span, .found = tell_finding});
    feed.log = feed.log == FEED_LOG_OFF ? FEED_LOG_OFF : FEED_LOG_WHOLE;
    feed.call_count = 0;
    g_array_set_size(feed.turns, 0);
    journal_restart();
    journal_rewind(&reader);
}

/* The caller of a creation is often a wrapper, such as the C++ bindings. Commands are too many to afford it. */
static bool wants_stack(enum api_function_id id, bool takes_stacks)
{
    return api_functions[id].event >= 0 ? takes_stacks : journal_layouts[id].created_fields != 0;
}

/* A test uses few of the functions, and to study all would take longer than the test. */
static const struct habit *habit_of(enum api_function_id id)
{
    const struct api_function *function = &api_functions[id];
    struct habit *habit = &habits[id];
    if (habit->is_known)
        return habit;
    layout_init(&journal_layouts[id], function);
    habit->is_known = true;
    habit->may_read_host = rules_may_read_host(function);
    for (int takes_stacks = false; takes_stacks <= true; takes_stacks++)
        habit->is_plain[takes_stacks] =
            !habit->may_read_host && !feed_listener.wants_begin[id] && !wants_stack(id, takes_stacks);
    return habit;
}

static uint64_t note_caller(enum api_function_id id, uintptr_t frame)
{
    if (!feed.rules || api_functions[id].is_callback)
        return 0;
    return callers_note(id, frame, wants_stack(id, feed.takes_stacks));
}

static void hurry(void)
{
    lock_take(&engine_lock);
    feed_catch_up();
    if (UNLIKELY(latest_complaint) && reader.latest->is_finished)
        take_complaint(reader.latest);
    lock_give(&engine_lock);
}

/* Once the driver has freed an address, another thread may get it. Such a call has no outputs to wait for. */
static bool is_whole_at_start(const struct api_function *function)
{
    return function->freed >= 0 && !function->has_status;
}

ALWAYS_INLINE uint64_t flags_to_write(uint8_t mark, bool is_urgent)
{
    return mark | HEARD_IS_WRITTEN | (is_urgent || is_prompt || feed.found ? HEARD_IS_URGENT : 0);
}

static struct heard_notes begin_call(enum api_function_id id, uintptr_t frame, bool blocks)
{
    habit_of(id);
    struct heard_notes notes = {note_caller(id, frame), 0};
    if (is_whole_at_start(&api_functions[id]))
        notes.flags = ALL_DONE | flags_to_write(MARK_WHOLE, false);
    else if (feed.rules && rules_is_early(&api_functions[id], blocks))
        notes.flags = engine_life | flags_to_write(MARK_BEGINNING, false);
    return notes;
}

__attribute__((noinline)) static struct heard_notes end_any(enum api_function_id id, uintptr_t frame,
                                                            struct heard_notes notes)
{
    bool may_read_host = habit_of(id)->may_read_host;
    uint64_t own = notes.flags & -(uint64_t)HEARD_FIRST_OWN;
    if (own == ALL_DONE)
        return (struct heard_notes){0};
    if (own == engine_life) /* as for a transfer that blocks */
        return (struct heard_notes){notes.stack, flags_to_write(MARK_END, latest_complaint)};
    uint64_t flags = flags_to_write(MARK_WHOLE, may_read_host || latest_complaint);
    return (struct heard_notes){feed_listener.wants_begin[id] ? notes.stack : note_caller(id, frame), flags};
}

/* The same, with a short cut for most calls of a loop. */
static struct heard_notes end_call(enum api_function_id id, uintptr_t frame, struct heard_notes notes)
{
    uintptr_t caller = habits[id].is_plain[feed.takes_stacks] ? callers_follow_route(id, word_pointer(frame)) : 0;
    if (LIKELY(callers_is_recent(caller)))
        return (struct heard_notes){caller, flags_to_write(MARK_WHOLE, latest_complaint)};
    return end_any(id, frame, notes);
}

static void before_fork(void)
{
    lock_take_mutex(&feed_listener.lock);
    lock_take_mutex(&engine_lock);
}

/* What the child inherits is for its parent to release and to answer for. */
static void after_fork_in_child(void)
{
    bool had_rules = feed.rules;
    feed.process.file.header.pid = (uint32_t)getpid();
    has_helper = false;
    feed_restart();
    if (!had_rules)
        feed_stop_rules();
    if (feed.forked)
        feed.forked();
    feed_unlock();
}

void feed_init(const struct tracer_control *tracer, const struct mock_control *mock)
{
    feed.process.file.header.pid = (uint32_t)getpid();
    feed.process.stacks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    callers_init(tracer, feed.process.stacks, &engine_lock);
    feed.turns = g_array_new(false, false, sizeof(struct feed_turn));
    feed_listener.lock = (struct lock)LOCK_INITIALIZER;
    lock_allow_favour(&feed_listener.lock);
    lock_allow_favour(&engine_lock);
    feed_listener.make_room = make_room;
    feed_listener.hurry = hurry;
    feed_listener.begin = begin_call;
    feed_listener.end = end_call;
    for (const struct api_function *each = api_functions; each < api_functions + API_FUNCTION_COUNT; each++)
        feed_listener.wants_begin[each->id] = is_whole_at_start(each) || rules_is_early(each, each->blocking >= 0);
    journal_init(&feed_listener);
    feed_restart();
    pthread_atfork(before_fork, feed_unlock, after_fork_in_child);
    mock->set_listener(hear_mock, NULL);
    tracer->set_listener(&feed_listener);
}
