#include "trace/read/stream_reader.h"

#include <inttypes.h>

struct definition {
    const struct layout *layout;
    size_t chunk;     /* the value of next_place while it holds */
    uint64_t words[]; /* the last value of each field of the entry, then of the exit */
};

ALWAYS_INLINE uint64_t *exit_words(struct definition *definition)
{
    return definition->words + definition->layout->entry.count;
}

struct stream_reader *stream_reader_new(struct trace_process *process, struct layouts *layouts)
{
    struct stream_reader *stream = g_new0(struct stream_reader, 1);
    stream->call.process = process;
    stream->layouts = layouts;
    stream->places = g_array_new(false, false, sizeof(struct chunk_place));
    stream->is_complete = true;
    return stream;
}

void stream_reader_rest(struct stream_reader *stream)
{
    g_clear_pointer(&stream->buffer, g_free);
    g_clear_pointer(&stream->older_buffer, g_free);
    stream->rest = (struct cursor){0};
    for (size_t i = 0; i < stream->definition_count; i++)
        g_free(stream->definitions[i]);
    g_clear_pointer(&stream->definitions, g_free);
    stream->definition_count = 0;
}

void stream_reader_rewind(struct stream_reader *stream)
{
    stream_reader_rest(stream);
    *stream = (struct stream_reader){.call.process = stream->call.process,
                                     .layouts = stream->layouts,
                                     .places = stream->places,
                                     .is_complete = true};
}

void stream_reader_free(void *data)
{
    struct stream_reader *stream = data;
    stream_reader_rest(stream);
    g_array_unref(stream->places);
    g_free(stream);
}

static const struct chunk_place *current_place(const struct stream_reader *stream)
{
    return &g_array_index(stream->places, struct chunk_place, stream->next_place - 1);
}

/* Skips the rest of the chunk. Returns false. */
static bool give_up_chunk(struct stream_reader *stream, const char *what_is_missing)
{
    const struct chunk_place *place = current_place(stream);
    if (!stream->is_cut) /* which the scan has reported */
        trace_file_report_damage(&stream->call.process->file,
                                 "bytes %" PRIu64 " to %" PRIu64 " are damaged; %s missing", place->offset,
                                 place->offset + place->bytes, what_is_missing);
    stream->rest.at = stream->rest.end;
    stream->is_complete = true;
    return false;
}

static bool reject_record(struct stream_reader *stream)
{
    return give_up_chunk(stream, "some of the calls there are");
}

/* Reads what has been added to the current chunk. */
static void load_records(struct stream_reader *stream)
{
    struct trace_file *file = &stream->call.process->file;
    const struct chunk_place *place = current_place(stream);
    stream->is_complete = !file->is_live || stream->next_place < stream->places->len;
    struct trace_chunk chunk = {0};
    trace_file_read(file, place->offset, &chunk, sizeof chunk);
    size_t loaded = (size_t)(stream->rest.end - stream->buffer);
    size_t sealed = (uint32_t)chunk.seal;
    size_t used = word_min(word_max(word_max(chunk.used, sealed), loaded), place->bytes - sizeof chunk);
    size_t size = loaded + trace_file_read(file, place->offset + sizeof chunk + loaded, stream->buffer + loaded,
                                           word_min(used, place->present_bytes) - loaded);
    stream->rest.end = stream->buffer + size;
    stream->is_cut = size < used;
    file->is_unsealed |= chunk.seal == 0;
    /* A running process may have been changing the seal as we read it. */
    bool can_check = chunk.seal != 0 && loaded == 0 && !file->is_live && !(stream->is_cut && sealed > size);
    if (can_check && (sealed > size || trace_check(stream->buffer, sealed) != chunk.seal >> 32))
        give_up_chunk(stream, "the calls there are");
}

static void start_chunk(struct stream_reader *stream)
{
    if (stream->state == STREAM_AWAITS_EXIT) {
        g_free(stream->older_buffer);
        stream->older_buffer = g_steal_pointer(&stream->buffer);
        stream->state = STREAM_AWAITS_RESUME;
    }
    stream->next_place++;
    const struct chunk_place *place = current_place(stream);
    stream->buffer = g_realloc(stream->buffer, place->present_bytes);
    stream->rest = (struct cursor){stream->buffer, stream->buffer};
    stream->last_ns = place->base_ns + stream->call.process->shift_ns;
    load_records(stream);
}

static bool find_more(struct stream_reader *stream)
{
    if (!stream->is_complete)
        load_records(stream);
    while (stream->rest.at >= stream->rest.end && stream->is_complete && stream->next_place < stream->places->len)
        start_chunk(stream);
    return stream->rest.at < stream->rest.end;
}

ALWAYS_INLINE bool has_more(struct stream_reader *stream)
{
    return LIKELY(stream->rest.at < stream->rest.end) || find_more(stream);
}

ALWAYS_INLINE void take_values(struct cursor *cursor, const struct layout_part *part, uint64_t *words,
                               struct trace_value *values)
{
    for (size_t i = 0, count = part->count; i < count; i++) {
        struct trace_value *value = &values[part->fields[i].value];
        if (part->fields[i].is_memory)
            *value = trace_value_take(cursor);
        else
            *value = (struct trace_value){NULL, words[i] += zigzag_decode(cursor_varint(cursor))};
    }
}

static void clear_exit(struct trace_call *call)
{
    call->is_finished = false;
    call->status = CL_SUCCESS;
    call->reason = (struct trace_value){0};
    call->end_ns = call->start_ns;
    for (size_t i = 0; i < call->layout->exit.count; i++)
        call->values[call->layout->exit.fields[i].value] = (struct trace_value){0};
}

ALWAYS_INLINE cl_int take_outcome(struct cursor *cursor, struct trace_value *reason)
{
    uint64_t outcome = cursor_varint(cursor);
    *reason = UNLIKELY(outcome & TRACE_HAS_REASON) ? trace_value_take(cursor) : (struct trace_value){0};
    return (cl_int)zigzag_decode(outcome >> 1);
}

ALWAYS_INLINE void take_exit(struct stream_reader *stream, struct definition *definition)
{
    struct trace_call *call = &stream->call;
    struct cursor cursor = stream->rest;
    call->end_ns = stream->last_ns += cursor_varint(&cursor);
    call->status = take_outcome(&cursor, &call->reason);
    take_values(&cursor, &definition->layout->exit, exit_words(definition), call->values);
    stream->rest = cursor;
    stream->state = STREAM_BETWEEN_CALLS;
    call->is_finished = (LIKELY(cursor.at <= cursor.end && call->end_ns >= call->start_ns) || reject_record(stream));
}

ALWAYS_INLINE struct definition *find_definition(const struct stream_reader *stream, uint64_t id)
{
    struct definition *definition = id < stream->definition_count ? stream->definitions[id] : NULL;
    return definition && definition->chunk == stream->next_place ? definition : NULL;
}

ALWAYS_INLINE bool take_entry(struct stream_reader *stream, uint64_t id)
{
    struct definition *definition = find_definition(stream, id);
    if (UNLIKELY(!definition))
        return reject_record(stream);
    struct trace_call *call = &stream->call;
    struct cursor cursor = stream->rest;
    call->layout = definition->layout;
    call->function = call->layout->function;
    if (UNLIKELY(call->layout->is_partial))
        memset(call->values, 0, sizeof call->values);
    take_values(&cursor, &call->layout->entry, definition->words, call->values);
    call->start_ns = stream->last_ns += cursor_varint(&cursor);
    call->tid = stream->tid;
    call->depth = stream->depth;
    call->stack = stream->stack;
    call->is_finished = false;
    stream->stack = 0;
    stream->rest = cursor;
    if (UNLIKELY(cursor.at > cursor.end))
        return reject_record(stream);
    stream->in_flight = definition;
    stream->state = STREAM_AWAITS_EXIT;
    return true;
}

static bool take_definition(struct stream_reader *stream)
{
    uint64_t id = cursor_varint(&stream->rest);
    const struct layout *layout = layouts_find(stream->layouts, trace_value_take(&stream->rest));
    if (!layout || id >= TRACE_MAX_FUNCTIONS)
        return false;
    if (id >= stream->definition_count) {
        size_t count = word_max(id + 1, 2 * stream->definition_count);
        stream->definitions = g_renew(struct definition *, stream->definitions, count);
        memset(&stream->definitions[stream->definition_count], 0, (count - stream->definition_count) * sizeof(void *));
        stream->definition_count = count;
    }
    g_free(stream->definitions[id]);
    stream->definitions[id] =
        g_malloc0(sizeof(struct definition) + ((size_t)layout->entry.count + layout->exit.count) * sizeof(uint64_t));
    stream->definitions[id]->layout = layout;
    stream->definitions[id]->chunk = stream->next_place;
    return true;
}

static bool take_stack(struct stream_reader *stream)
{
    const uint8_t *hash = cursor_take(&stream->rest, sizeof stream->stack);
    struct trace_value frames = trace_value_take(&stream->rest);
    stream->stack = hash ? word_at(hash, 0) : 0;
    GHashTable *stacks = stream->call.process->stacks;
    if (frames.bytes && !g_hash_table_contains(stacks, word_pointer(stream->stack)))
        g_hash_table_insert(stacks, word_pointer(stream->stack), g_bytes_new(frames.bytes, frames.word));
    return hash != NULL;
}

static bool take_resume(struct stream_reader *stream)
{
    struct definition *definition = find_definition(stream, cursor_varint(&stream->rest));
    if (!definition)
        return false;
    const struct chunk_place *place = current_place(stream);
    bool follows = stream->next_place > 1 && place[-1].sequence + 1 == place->sequence;
    if (stream->state == STREAM_AWAITS_RESUME && follows && definition->layout == stream->call.layout) {
        take_exit(stream, definition);
        return true;
    }
    /* Its entry was lost with the chunk before. */
    struct trace_value ignored[TRACE_MAX_FIELDS + 1];
    stream->last_ns += cursor_varint(&stream->rest);
    take_outcome(&stream->rest, ignored);
    take_values(&stream->rest, &definition->layout->exit, exit_words(definition), ignored);
    return true;
}

static void take_other(struct stream_reader *stream, uint64_t op)
{
    if (op == TRACE_OP_THREAD) {
        stream->tid = (uint32_t)cursor_varint(&stream->rest);
        stream->depth = (uint32_t)cursor_varint(&stream->rest);
    }
    bool is_sound = op == TRACE_OP_THREAD || (op == TRACE_OP_DEFINE && take_definition(stream)) ||
                    (op == TRACE_OP_STACK && take_stack(stream)) || (op == TRACE_OP_RESUME && take_resume(stream));
    if (!is_sound || stream->rest.at > stream->rest.end)
        reject_record(stream);
}

/* The exit follows the entry, or comes first in the next chunk. If another call does, this one never returned. */
static void find_exit(struct stream_reader *stream)
{
    while (stream->state != STREAM_BETWEEN_CALLS && has_more(stream)) {
        if (stream->state == STREAM_AWAITS_EXIT)
            take_exit(stream, stream->in_flight);
        else if (*stream->rest.at >= TRACE_OP_FIRST_CALL)
            stream->state = STREAM_BETWEEN_CALLS;
        else
            take_other(stream, cursor_varint(&stream->rest));
    }
    if (UNLIKELY(!stream->call.is_finished))
        clear_exit(&stream->call);
}

bool stream_reader_advance(struct stream_reader *stream)
{
    while (stream->state == STREAM_BETWEEN_CALLS) {
        if (!has_more(stream))
            return false;
        uint64_t op = cursor_varint(&stream->rest);
        if (LIKELY(op >= TRACE_OP_FIRST_CALL))
            take_entry(stream, op - TRACE_OP_FIRST_CALL);
        else
            take_other(stream, op);
    }
    find_exit(stream);
    return true;
}
