#include "replay/script/transfers.h"

#include "replay/script/places.h"
#include "replay/script/waits.h"
#include "replay/writers.h"
#include "trace/read/address_tree.h"

struct transfer {
    uint64_t start_ns;
    struct reading reading;
    struct entity *event;           /* held until the command has ended */
    struct entity *hosts[2];        /* used until then */
    struct entity *mapping;         /* that it makes */
    uint64_t source, source_extent; /* in host memory, as recorded */
    uint64_t retired_ns;
    uint32_t tid;
};

static void free_transfer(void *data)
{
    struct transfer *transfer = data;
    entity_unref(transfer->reading.memory);
    writers_unref(transfer->reading.writers);
    entity_unref(transfer->event);
    entity_unref(transfer->hosts[0]);
    entity_unref(transfer->hosts[1]);
    entity_unref(transfer->mapping);
    g_free(transfer);
}

void transfers_init(struct script *script)
{
    script->transfers = g_hash_table_new_full(NULL, NULL, NULL, free_transfer);
    script->unfinished = g_hash_table_new(NULL, NULL);
    script->sources = address_tree_new(NULL);
}

void transfers_finish(struct script *script)
{
    g_queue_clear(&script->retired);
    g_tree_unref(script->sources);
    g_hash_table_unref(script->unfinished);
    g_hash_table_unref(script->transfers);
}

static void retire(struct script *script, struct transfer *transfer)
{
    transfer->retired_ns = script->call->end_ns;
    transfer->tid = script->call->tid;
    g_queue_push_tail(&script->retired, transfer);
}

void transfers_retire(struct script *script)
{
    enum { MOST_RETIRED = 1 << 16 };
    const struct transfer *oldest = NULL;
    while ((oldest = g_queue_peek_head(&script->retired)) &&
           ((oldest->tid == script->call->tid && oldest->retired_ns < script->call->start_ns) ||
            script->retired.length > MOST_RETIRED)) {
        g_queue_pop_head(&script->retired);
        g_hash_table_remove(script->transfers, word_pointer(oldest->start_ns));
    }
}

/* The host's end of a read, a write or a map, or of a copy by pointers. */
static bool find_host_span(const struct script *script, const struct entity *device, int8_t pointer, struct span *span)
{
    const struct trace_call *call = script->call;
    if (pointer < 0 || call->function->fields[pointer].type->kind != API_KIND_SVM)
        return device && span_of_call(call->function, call->values, device->memory->image, span);
    *span = span_linear(trace_call_number(call, pointer), trace_call_bytes(call));
    return span_is_sound(span);
}

static void describe(struct script *script, const struct step *step, const struct ends *ends, struct transfer *transfer)
{
    const struct api_function *function = step->function;
    const struct roles *roles = script->roles;
    struct reading *reading = &transfer->reading;
    struct span span;
    if (ends->source &&
        find_host_span(script, ends->source,
                       function->moves == API_MOVES_MAP ? roles->source.memory : roles->target.memory, &span)) {
        *reading = reading_of(entity_ref(ends->source));
        writers_ref(reading->writers);
        reading->host = span;
        reading->device = ends->source_span;
        reading->has_pattern = ends->source->memory->root->memory->has_pattern;
    }
    reading->seq = script->seq;
    reading->function = function;
    if (!ends->source && function->moves != API_MOVES_FILL &&
        find_host_span(script, ends->target, roles->source.memory, &span)) {
        transfer->source = span.address;
        transfer->source_extent = span_extent(&span);
    }
    if (function->returned >= 0)
        transfer->mapping = entity_ref(step->args[function->returned].entity);
}

static size_t find_hosts(const struct step *step, struct entity *hosts[2])
{
    size_t count = 0;
    for (int i = 0; i < step->function->param_count && count < 2; i++)
        if (step->args[i].entity && step->args[i].entity->kind == ENTITY_HOST)
            hosts[count++] = step->args[i].entity;
    return count;
}

void transfers_emit(struct script *script, struct step *step, const struct ends *ends)
{
    const struct api_function *function = step->function;
    step->is_alone = script->busy_queues == 0;
    bool is_split = function->blocking >= 0 && waits_must_split(script, step);
    bool blocks = function->blocking >= 0 && step->args[function->blocking].number && !is_split;
    struct entity *hosts[2] = {NULL};
    size_t host_count = function->blocking >= 0 ? find_hosts(step, hosts) : 0;
    bool is_pending =
        is_split || (!blocks && script_has_succeeded(script) && (script->prelude->is_pending || host_count > 0));
    if (!is_pending && !(blocks && ends->source)) {
        script_emit(script, step);
        return;
    }
    struct transfer *transfer = g_new0(struct transfer, 1);
    /* Two threads may start in the same nanosecond. The later one's notes then go to the earlier. */
    for (transfer->start_ns = script->call->start_ns;
         !transfer->start_ns || g_hash_table_contains(script->transfers, word_pointer(transfer->start_ns));)
        transfer->start_ns += UINT64_C(1) << 62 | script->ordinal;
    g_hash_table_insert(script->transfers, word_pointer(transfer->start_ns), transfer);
    if (function->blocking >= 0)
        describe(script, step, ends, transfer);
    if (!is_pending) {
        script_emit(script, step);
        retire(script, transfer);
        return;
    }
    for (size_t i = 0; i < host_count; i++)
        (transfer->hosts[i] = entity_ref(hosts[i]))->host.users++;
    if (transfer->source)
        g_tree_insert(script->sources, word_pointer(transfer->source), transfer);
    if (is_split) {
        step->args[function->blocking] = operand_number(CL_FALSE);
        step->status = CL_SUCCESS;
    }
    struct entity *event = waits_emit_with_event(script, step);
    transfer->event = event;
    if (is_split) {
        script_call(script, API_clFlush, step->args[function->queue].entity);
        script_call(script, API_clRetainEvent, event);
        entity_ref(event)->holders++;
        waits_end_later(script, event, transfer->start_ns);
    }
}

static void forget_source(struct script *script, const struct transfer *transfer)
{
    if (transfer->source && g_tree_lookup(script->sources, word_pointer(transfer->source)) == transfer)
        g_tree_remove(script->sources, word_pointer(transfer->source));
}

void transfers_end(struct script *script, uint64_t start_ns)
{
    struct transfer *transfer = g_hash_table_lookup(script->transfers, word_pointer(start_ns));
    if (!transfer || !transfer->event)
        return;
    waits_for_event(script, transfer->event);
    waits_let_go(script, g_steal_pointer(&transfer->event));
    for (size_t i = 0; i < COUNT_OF(transfer->hosts) && transfer->hosts[i]; i++)
        places_let_go(script, transfer->hosts[i]);
    forget_source(script, transfer);
    retire(script, transfer);
}

/* A program may change the source of a write without waiting, and be lucky, as its driver copies at once. */
static void await_readers(struct script *script, uint64_t address, uint64_t extent)
{
    GTreeNode *node = NULL;
    while (script->gates == 0 && (node = address_tree_at_or_below(script->sources, address + extent - 1))) {
        const struct transfer *transfer = g_tree_node_value(node);
        if (transfer->source + transfer->source_extent <= address)
            return;
        waits_for_event(script, transfer->event);
        forget_source(script, transfer);
    }
}

static void emit_at(struct script *script, struct step *step, struct operand place)
{
    if (!place.entity)
        return;
    if (place.entity->memory && place.entity->memory->is_device_only)
        script_refuse(script, "is followed by data in device memory, which the host cannot reach");
    step->target = place.entity;
    step->origin[0] = place.number;
    step->origin[1] = step->origin[2] = 0;
    script_emit(script, step);
}

static void take_written(struct script *script, struct step *step)
{
    const struct span *span = &step->note->span;
    uint64_t extent = span_extent(span);
    await_readers(script, span->address, extent);
    /* The rows of an image's mapping lie differently in each run, so a write from there has a stretch of its own. */
    step->target = places_image_mapping(script, span);
    if (step->target && step->target->mapping.is_writable && places_fit(step->target, span, step->origin))
        script_emit(script, step);
    struct operand place = step->target ? places_find_named(script, span->address, extent)
                                        : places_find(script, span->address, extent, extent);
    if (place.entity && place.entity->kind == ENTITY_ALLOCATION && span_bytes(span) == place.entity->bytes)
        place.entity->memory->has_pattern = false;
    emit_at(script, step, place);
}

static void take_read(struct script *script, struct step *step)
{
    /* The program never saw these bytes, and the trace lacks where a map put them. */
    if (g_hash_table_contains(script->unfinished, word_pointer(step->note->subject)))
        return;
    const struct span *span = &step->note->span;
    const struct transfer *transfer = g_hash_table_lookup(script->transfers, word_pointer(step->note->subject));
    step->reading = transfer && transfer->reading.memory ? &transfer->reading : NULL;
    step->seq = transfer && transfer->reading.seq ? transfer->reading.seq : script->seq;
    step->target = transfer ? transfer->mapping : NULL;
    if (!step->target)
        emit_at(script, step, places_find(script, span->address, span_extent(span), span_extent(span)));
    else if (step->target->references > 0 && places_fit(step->target, span, step->origin))
        script_emit(script, step);
    else
        script_refuse(script, "is followed by data that lies outside its mapping");
}

static void take_shared(struct script *script, struct step *step)
{
    const struct span *span = &step->note->span;
    struct operand place = places_find_named(script, span->address, span_extent(span));
    struct entity *allocation = place.entity;
    if (!allocation || !allocation->memory || !allocation->memory->is_fine_grained ||
        span_bytes(span) != span_extent(span)) {
        script_refuse(script, "is followed by data that lies in no fine-grained allocation");
        return;
    }
    struct reading reading = reading_of(allocation);
    reading.seq = script->seq;
    reading.host = span_linear(allocation->recorded, allocation->bytes);
    step->reading = &reading;
    if (step->kind == STEP_MERGE)
        waits_drain(script);
    emit_at(script, step, place);
    step->reading = NULL;
}

void transfers_take_data(struct script *script, const struct trace_note *note)
{
    struct step step = {.note = note, .file = &script->call->process->file};
    step.kind = note->kind == TRACE_NOTE_WRITTEN  ? STEP_STORE
                : note->kind == TRACE_NOTE_READ   ? STEP_CHECK
                : note->kind == TRACE_NOTE_SHARED ? STEP_MERGE
                                                  : STEP_SETTLE;
    (step.kind == STEP_STORE ? take_written : step.kind == STEP_CHECK ? take_read : take_shared)(script, &step);
}
