#include "analysis/stable/strands.h"

#include "analysis/print_call.h"
#include "analysis/stable/record.h"
#include "analysis/varying.h"

enum { DEEPEST = 8, MOST_VISIT_BYTES = 24 << 20, VISIT_OVERHEAD = 128 };

/* A callback, with the calls that it made. */
struct visit {
    struct strand *strand;
    const struct strand *maker; /* of the object that it is about, and that one's serial */
    uint32_t serial;
    uint64_t shapes;
    struct blob records;
};

struct strand_thread {
    struct strand_group *group;
    uint32_t tid;
    struct strand *strand;
    bool is_polling;

    /* A query whose answer varies. If the same one follows, that takes its place. */
    struct blob held;
    uint64_t held_key;

    /* For each depth, the callback that is under way there; valid within its batch. */
    struct visit *visits[DEEPEST];
    uint64_t batch;
};

static struct strand *add_strand(struct strands *strands, struct strand_group *group, enum strand_role role,
                                 uint32_t age)
{
    struct strand *strand = g_new(struct strand, 1);
    *strand =
        (struct strand){.role = role, .index = strands->all->len, .age = age, .tape = spool_add_tape(&strands->spool)};
    g_ptr_array_add(strands->all, strand);
    g_ptr_array_add(group->strands, strand);
    return strand;
}

static void free_strand(void *data)
{
    g_free(((struct strand *)data)->object_counts);
    g_free(data);
}

static void free_thread(void *data)
{
    blob_free(&((struct strand_thread *)data)->held);
    g_free(data);
}

static void free_group(void *data)
{
    struct strand_group *group = data;
    g_ptr_array_unref(group->strands);
    g_hash_table_unref(group->threads);
    g_free(group);
}

static void free_visit(void *data)
{
    blob_free(&((struct visit *)data)->records);
    g_free(data);
}

void strands_init(struct strands *strands, const GPtrArray *processes, struct strand_options options)
{
    *strands = (struct strands){.options = options,
                                .groups = g_ptr_array_new_with_free_func(free_group),
                                .all = g_ptr_array_new_with_free_func(free_strand),
                                .by_process = g_hash_table_new(NULL, NULL),
                                .printer = {.is_full = true, .mentioned = g_ptr_array_new()},
                                .free_places = g_array_new(false, false, sizeof(uint32_t)),
                                .visits = g_ptr_array_new_with_free_func(free_visit)};
    spool_init(&strands->spool);
    for (size_t i = 0; i < processes->len; i++) {
        struct strand_group *group = g_new(struct strand_group, 1);
        *group = (struct strand_group){.process = processes->pdata[i],
                                       .strands = g_ptr_array_new(),
                                       .threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread)};
        add_strand(strands, group, STRAND_MAIN, 0);
        group->callbacks = add_strand(strands, group, STRAND_CALLBACKS, UINT32_MAX);
        g_ptr_array_add(strands->groups, group);
        g_hash_table_insert(strands->by_process, processes->pdata[i], group);
    }
}

void strands_finish(struct strands *strands)
{
    g_ptr_array_unref(strands->visits);
    g_array_unref(strands->free_places);
    blob_free(&strands->record);
    g_ptr_array_unref(strands->printer.mentioned);
    printer_finish(&strands->printer);
    g_hash_table_unref(strands->by_process);
    g_ptr_array_unref(strands->groups);
    g_ptr_array_unref(strands->all);
    spool_finish(&strands->spool);
}

const char *strand_group_program(const struct strand_group *group)
{
    const char *command = group->process->file.header.command;
    const char *slash = strrchr(command, '/');
    return slash ? slash + 1 : command;
}

static struct strand_thread *find_thread(struct strands *strands, const struct trace_call *call)
{
    struct strand_thread *thread = strands->last_thread;
    if (thread && thread->tid == call->tid && thread->group->process == call->process)
        return thread;
    struct strand_group *group = g_hash_table_lookup(strands->by_process, call->process);
    thread = g_hash_table_lookup(group->threads, word_pointer(call->tid));
    if (!thread) {
        thread = g_new0(struct strand_thread, 1);
        thread->group = group;
        thread->tid = call->tid;
        /* The system gives out IDs in rising order, and wraps around. */
        uint32_t age = strands->options.joins_threads ? 0 : call->tid - call->process->file.header.pid;
        thread->strand = age == 0 ? group->strands->pdata[0] : add_strand(strands, group, STRAND_THREAD, age);
        g_hash_table_insert(group->threads, word_pointer(call->tid), thread);
    }
    return strands->last_thread = thread;
}

static void write_records(struct strand *strand, const struct blob *records)
{
    if (records->size == 0)
        return;
    for (struct cursor rest = {records->bytes, records->bytes + records->size}; rest.at < rest.end;) {
        struct step step = step_take(&rest);
        for (size_t i = 0; i < step.mention_count; i++)
            mention_take(&rest);
        trace_value_take(&rest);
        if (strand->count++ == 0) {
            strand->first_shape = step.shape;
            strand->first_kind = step.kind;
        }
        strand->shapes = step_mix(strand->shapes, step.shape);
        strand->kinds = step_mix(strand->kinds, step.kind);
    }
    tape_write(strand->tape, records->bytes, records->size);
}

static int compare_visits(const void *a_data, const void *b_data)
{
    const struct visit *a = *(struct visit *const *)a_data;
    const struct visit *b = *(struct visit *const *)b_data;
    uint64_t a_keys[] = {a->maker->number, a->maker->age, a->serial, a->shapes};
    uint64_t b_keys[] = {b->maker->number, b->maker->age, b->serial, b->shapes};
    return words_compare(a_keys, b_keys, COUNT_OF(a_keys));
}

/* In the order in which their objects were made. */
static void write_visits(struct strands *strands)
{
    g_ptr_array_sort(strands->visits, compare_visits);
    for (size_t i = 0; i < strands->visits->len; i++) {
        const struct visit *visit = strands->visits->pdata[i];
        write_records(visit->strand, &visit->records);
    }
    g_ptr_array_set_size(strands->visits, 0);
    strands->visit_bytes = 0;
    strands->batch++;
}

/* The callback that the call is, or is made by; or NULL. */
static struct visit *find_visit(struct strands *strands, struct strand_thread *thread, const struct trace_call *call)
{
    if (!call->function->is_callback && call->depth == 0) {
        thread->visits[0] = NULL;
        return NULL;
    }
    if (strands->visit_bytes >= MOST_VISIT_BYTES)
        write_visits(strands);
    size_t depth = word_min(call->depth, DEEPEST - 1);
    struct visit *outer = depth > 0 ? thread->visits[depth - 1] : NULL;
    if (!call->function->is_callback && (!outer || thread->batch == strands->batch))
        return thread->visits[depth] = outer;
    struct visit *visit = g_new0(struct visit, 1);
    visit->maker = visit->strand = thread->group->callbacks;
    g_ptr_array_add(strands->visits, visit);
    strands->visit_bytes += VISIT_OVERHEAD;
    for (size_t i = 0; i < depth && thread->batch != strands->batch; i++)
        thread->visits[i] = thread->visits[i] ? visit : NULL;
    thread->batch = strands->batch;
    return thread->visits[depth] = visit;
}

/* A loop that waits for events asks for the status of each at least once, and may flush in between. */
static bool repeats_poll(struct strand_thread *thread, const struct strand *strand, const struct trace_call *call)
{
    bool has_succeeded = call->is_finished && call->status == CL_SUCCESS;
    if (has_succeeded && call->function->id == API_clFlush && thread->is_polling)
        return true;
    thread->is_polling = has_succeeded && call->function->id == API_clGetEventInfo &&
                         trace_call_number(call, 1) == CL_EVENT_COMMAND_EXECUTION_STATUS;
    const struct object *event = thread->is_polling ? trace_call_object(call, 0) : NULL;
    struct identity *identity = event ? event->attached : NULL;
    if (!identity)
        return false;
    uint64_t bit = UINT64_C(1) << strand->index % 64;
    bool has_asked = identity->pollers & bit;
    identity->pollers |= bit;
    return has_asked;
}

static void add_to_visit(struct strands *strands, struct visit *visit, uint64_t shape)
{
    const GPtrArray *mentioned = strands->printer.mentioned;
    if (visit->records.size == 0 && mentioned->len > 0) {
        const struct identity *identity = ((struct object *)mentioned->pdata[0])->attached;
        visit->maker = identity->maker;
        visit->serial = identity->serial;
    }
    visit->shapes = step_mix(visit->shapes, shape);
    strands->visit_bytes -= visit->records.capacity;
    blob_add(&visit->records, strands->record.bytes, strands->record.size);
    strands->visit_bytes += visit->records.capacity;
}

static void release_held(struct strand_thread *thread)
{
    write_records(thread->strand, &thread->held);
    thread->held.size = thread->held_key = 0;
}

static void add_to_thread(struct strands *strands, struct strand_thread *thread, const struct trace_call *call)
{
    uint64_t key = 0;
    if (varying_query(call) && !strands->options.joins_threads) {
        /* To ask for the size and then for the answer is no repetition. */
        struct trace_value answer = call->values[call->function->param_count - 2];
        key = step_mix(step_mix(record_kind(call), trace_call_number(call, 0)), answer.bytes || answer.word) | 1;
    }
    if (thread->held_key && key != thread->held_key)
        release_held(thread);
    if (!key) {
        write_records(thread->strand, &strands->record);
        return;
    }
    thread->held.size = 0;
    thread->held_key = key;
    blob_add(&thread->held, strands->record.bytes, strands->record.size);
}

void strands_add(struct strands *strands, const struct trace_call *call, uint64_t origin_ns)
{
    struct strand_thread *thread = find_thread(strands, call);
    struct visit *visit = find_visit(strands, thread, call);
    struct strand *strand = visit ? visit->strand : thread->strand;
    if (repeats_poll(thread, strand, call))
        return;
    /* Whatever the filter, so that it does not change what is known of objects. */
    uint64_t shape = record_make(strands, thread->group, strand, call);
    if (!filter_takes(strands->options.filter, call, origin_ns))
        return;
    if (visit)
        add_to_visit(strands, visit, shape);
    else
        add_to_thread(strands, thread, call);
}

static int compare_strands(const void *a_data, const void *b_data)
{
    const struct strand *a = *(struct strand *const *)a_data;
    const struct strand *b = *(struct strand *const *)b_data;
    uint64_t a_keys[] = {a->role, ~a->count, a->shapes, a->age};
    uint64_t b_keys[] = {b->role, ~b->count, b->shapes, b->age};
    return words_compare(a_keys, b_keys, COUNT_OF(a_keys));
}

void strands_settle(struct strands *strands)
{
    for (size_t i = 0; i < strands->groups->len; i++) {
        struct strand_group *group = strands->groups->pdata[i];
        GHashTableIter each;
        g_hash_table_iter_init(&each, group->threads);
        for (void *thread = NULL; g_hash_table_iter_next(&each, NULL, &thread);)
            release_held(thread);
        g_ptr_array_sort(group->strands, compare_strands);
        for (uint32_t j = 0; j < group->strands->len; j++)
            ((struct strand *)group->strands->pdata[j])->number = j + 1;
    }
    write_visits(strands);
    for (size_t i = 0; i < strands->groups->len; i++) {
        struct strand_group *group = strands->groups->pdata[i];
        for (size_t j = 0; j < group->strands->len; j++) {
            const struct strand *strand = group->strands->pdata[j];
            group->count += strand->count;
            group->shapes += strand->shapes;
        }
    }
}
