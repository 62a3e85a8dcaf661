#include "analysis/rules/advice.h"

#include "analysis/rules/enqueues.h"
#include "analysis/rules/kernel_source.h"
#include "analysis/rules/lifetimes.h"
#include "base/hash.h"
#include "trace/note.h"

enum { MOST_REMEMBERED = 1 << 12 };

struct advice {
    GHashTable *builds; /* a hash of source, devices and options to the struct site of its first build */
    GHashTable *shapes; /* hashes of the size and flags of buffers that have been released */
    GHashTable *trips;  /* a host address to its struct trip */
    uint64_t last_queue;
    bool host_takes_part; /* since the last clFinish, the host has had a reason to wait */
    struct finding idle_wait;
};

/* What a part of a buffer is known to hold. */
struct upload {
    struct interval interval;
    struct span span;
    uint64_t hash;
    struct site site;
};

/* A read into host memory, and perhaps a write from there. */
struct trip {
    struct finding draft;
    uint64_t bytes;
};

struct advice *advice_new(void)
{
    struct advice *advice = g_new0(struct advice, 1);
    advice->builds = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    advice->shapes = g_hash_table_new(NULL, NULL);
    advice->trips = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return advice;
}

void advice_free(struct advice *advice)
{
    if (!advice)
        return;
    g_hash_table_unref(advice->builds);
    g_hash_table_unref(advice->shapes);
    g_hash_table_unref(advice->trips);
    g_free(advice);
}

static struct finding draft_of(const struct rules *rules, enum rule rule, const char *role,
                               const struct tracked *object)
{
    return (struct finding){.rule = rule,
                            .cost_ns = rules->call->end_ns - rules->call->start_ns,
                            .calls = {{role, rules->site}},
                            .objects = {object ? object->label : (struct label){0}}};
}

static void remember(GHashTable *table, uint64_t key, void *value)
{
    if (g_hash_table_size(table) == MOST_REMEMBERED)
        g_hash_table_remove_all(table);
    g_hash_table_insert(table, word_pointer(key), value);
}

static void note_failure(struct rules *rules)
{
    const struct trace_call *call = rules->call;
    struct finding draft = draft_of(rules, RULE_FAILED_CALL, "in", NULL);
    g_autofree char *reason =
        call->reason.bytes ? g_strndup((const char *)call->reason.bytes, call->reason.word) : NULL;
    g_autofree char *escaped = reason ? g_strescape(reason, "\"") : NULL;
    draft.variant = (uint32_t)call->status;
    rules_report(rules, &draft, "%s gives %s%s%s", call->function->name,
                 call->status ? API_NAME(STATUS, call->status) : "NULL", escaped ? ": " : "", escaped ? escaped : "");
}

static uint64_t hash_value(struct trace_value value, uint64_t seed)
{
    return value.bytes ? hash_bytes(value.bytes, value.word, seed) : seed;
}

static void note_build(struct rules *rules)
{
    enum { DEVICES = 2, OPTIONS };
    const struct tracked *program = lifetimes_at(rules, 0, TRACKED_PROGRAM);
    if (!program || !program->source)
        return;
    const struct trace_value *values = rules->call->values;
    uint64_t key = hash_value(values[OPTIONS], hash_value(values[DEVICES], kernel_source_hash(program->source)));
    const struct site *first = g_hash_table_lookup(rules->advice->builds, word_pointer(key));
    if (!first) {
        remember(rules->advice->builds, key, g_memdup2(&rules->site, sizeof rules->site));
        return;
    }
    struct finding draft = draft_of(rules, RULE_REPEATED_BUILD, "built by", program);
    draft.calls[1] = (struct finding_call){"first built by", *first};
    rules_report(rules, &draft, LABEL_FORMAT " has the source and the options of an earlier build",
                 LABEL_PARTS(program->label));
}

static void note_buffer(struct rules *rules, const struct tracked *buffer)
{
    if (!buffer || buffer->memory->root || !buffer->memory->is_described || buffer->memory->flags & CL_MEM_USE_HOST_PTR)
        return;
    uint64_t shape = hash_bytes(&buffer->memory->layout, sizeof buffer->memory->layout, buffer->memory->flags);
    struct finding draft = draft_of(rules, RULE_REPEATED_ALLOCATION, "made by", buffer);
    if (rules->call->function->releases && buffer->object->references == 0)
        remember(rules->advice->shapes, shape, NULL);
    else if (!rules->call->function->releases && g_hash_table_contains(rules->advice->shapes, word_pointer(shape)))
        rules_report(rules, &draft, "memory of %" PRIu64 " bytes is made anew after its like was released",
                     span_bytes(&buffer->memory->layout));
}

/* Between two commands of one in-order queue, with nothing for the host to get or to give. */
static void note_waits(struct rules *rules)
{
    struct advice *advice = rules->advice;
    const struct api_function *function = rules->call->function;
    enum role role = rules->plan->role;
    if (function->id == API_clFinish) {
        const struct tracked *queue = lifetimes_at(rules, function->queue, TRACKED_QUEUE);
        if (queue && !queue->queue.is_out_of_order && !advice->host_takes_part &&
            advice->last_queue == queue->label.number)
            advice->idle_wait = draft_of(rules, RULE_NEEDLESS_WAIT, "waited in", queue);
        advice->host_takes_part = false;
    } else if (function->event >= 0) {
        const struct tracked *queue = lifetimes_at(rules, function->queue, TRACKED_QUEUE);
        uint64_t number = queue ? queue->label.number : 0;
        if (advice->idle_wait.calls[0].role && number == advice->last_queue)
            rules_report(rules, &advice->idle_wait,
                         "clFinish stands between two commands of " LABEL_FORMAT ", which keeps them in order anyway",
                         LABEL_PARTS(advice->idle_wait.objects[0]));
        advice->idle_wait.calls[0].role = NULL;
        advice->host_takes_part |= (function->blocking >= 0 && !enqueues_call_blocks(rules->call)) ||
                                   (advice->last_queue && number != advice->last_queue);
        advice->last_queue = number;
    } else if (role == ROLE_EVENT_QUERY || role == ROLE_TIMES_QUERY || role == ROLE_FREE) {
        advice->idle_wait.calls[0].role = NULL;
    }
    advice->host_takes_part |= role == ROLE_SET_ARGUMENT && function->id != API_clSetKernelArg;
}

void advice_take_call(struct rules *rules)
{
    const struct api_function *function = rules->call->function;
    if (trace_call_failed(rules->call)) {
        note_failure(rules);
        return;
    }
    if (function->id == API_clBuildProgram)
        note_build(rules);
    else if (function->id == API_clReleaseMemObject)
        note_buffer(rules, lifetimes_at(rules, 0, TRACKED_MEMORY));
    else if (rules->plan->role == ROLE_NEW_OBJECT && function->host >= 0)
        note_buffer(rules, lifetimes_at(rules, function->returned, TRACKED_MEMORY));
    note_waits(rules);
}

/* Of the transfer at hand: the longer of its call and its command. */
static uint64_t transfer_ns(const struct rules *rules)
{
    struct trace_times times;
    uint64_t device_ns =
        trace_call_times(rules->call, &times) ? times.end_ns - word_min(times.start_ns, times.end_ns) : 0;
    return word_max(rules->call->end_ns - rules->call->start_ns, device_ns);
}

void advice_take_transfer(struct rules *rules, const struct task *task, const struct use *host,
                          const struct use *device)
{
    GHashTable *trips = rules->advice->trips;
    uint64_t address = host->touch.span.address;
    if (!(rules->call->process->file.header.flags & TRACE_HAS_HASHES))
        return;
    struct trip *trip = g_hash_table_lookup(trips, word_pointer(address));
    /* The call at hand is not that of a task that was parked. */
    uint64_t cost_ns = task->parking ? 0 : transfer_ns(rules);
    if (host->touch.effect == EFFECT_WRITES) {
        struct finding draft = {.rule = RULE_ROUND_TRIP,
                                .cost_ns = cost_ns,
                                .calls = {{"read by", task->site}},
                                .objects = {device->memory->label}};
        remember(trips, address, g_memdup2(&(struct trip){draft, span_bytes(&host->touch.span)}, sizeof *trip));
    } else if (trip) {
        trip->draft.cost_ns += cost_ns;
        trip->draft.calls[1] = (struct finding_call){"written back by", task->site};
        trip->draft.objects[1] = device->memory->label;
    }
}

static void note_round_trip(struct rules *rules, uint64_t address)
{
    struct trip *trip = g_hash_table_lookup(rules->advice->trips, word_pointer(address));
    if (trip && trip->draft.calls[1].role)
        rules_report(rules, &trip->draft,
                     "%" PRIu64 " bytes go from " LABEL_FORMAT " to the host, and unchanged to " LABEL_FORMAT,
                     trip->bytes, LABEL_PARTS(trip->draft.objects[0]), LABEL_PARTS(trip->draft.objects[1]));
    g_hash_table_remove(rules->advice->trips, word_pointer(address));
}

void advice_take_note(struct rules *rules, const struct trace_call *note)
{
    enum { KIND, SUBJECT, ADDRESS };
    if (trace_call_number(note, KIND) == TRACE_NOTE_HASH)
        rules_thread(rules)->upload_hash = trace_call_number(note, SUBJECT);
    if (trace_call_number(note, KIND) == TRACE_NOTE_RETURNED)
        note_round_trip(rules, trace_call_number(note, ADDRESS));
}

void advice_take_write(struct rules *rules, const struct task *task, const struct use *use)
{
    struct device_memory *root = device_memory_root(use->memory);
    bool is_upload = task->site.function->moves == API_MOVES_WRITE && !task->parking;
    uint64_t hash =
        is_upload && use->memory->memory->image.type == CL_MEM_OBJECT_BUFFER ? rules_thread(rules)->upload_hash : 0;
    if (!hash && !root->uploads)
        return;
    struct interval range = interval_of_span(&use->touch.span);
    for (struct interval *found = NULL; (found = intervals_first(root->uploads, range.start, range.end));) {
        struct upload *old = (struct upload *)found;
        if (old->hash == hash && memcmp(&old->span, &use->touch.span, sizeof old->span) == 0) {
            struct finding draft = draft_of(rules, RULE_REPEATED_UPLOAD, "written by", use->memory);
            draft.cost_ns = transfer_ns(rules);
            draft.calls[1] = (struct finding_call){"first written by", old->site};
            rules_report(rules, &draft, LABEL_FORMAT " is given %" PRIu64 " bytes that it holds already",
                         LABEL_PARTS(use->memory->label), span_bytes(&old->span));
            return;
        }
        intervals_remove(&root->uploads, found);
        g_free(old);
    }
    /* The host can change such memory without a command. */
    if (hash && !root->lent && !root->is_fine_grained)
        intervals_add(&root->uploads,
                      g_memdup2(&(struct upload){range, use->touch.span, hash, task->site}, sizeof(struct upload)));
}
