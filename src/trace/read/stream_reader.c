#include "trace/read/stream_reader.h"

#include <inttypes.h>

/* Chunks that do not fit into the first are read through a window of the second. */
enum { MOST_HELD_BYTES = 8 << 20, WINDOW_BYTES = 4 << 10 };

struct definition {
    const struct layout *layout;
    size_t chunk;     /* the value of next_place while it holds */
    uint64_t words[]; /* the last value of each field of the entry, and then of the exit */
};

struct stream_reader *stream_reader_new(struct trace_process *process, struct stream_commons *commons)
{
    struct stream_reader *stream = g_new0(struct stream_reader, 1);
    stream->call.process = process;
    stream->commons = commons;
    stream->number = commons->stream_count++;
    stream->places = g_array_new(false, false, sizeof(struct chunk_place));
    stream->is_complete = true;
    return stream;
}

static void count_held(struct stream_reader *stream, size_t bytes)
{
    stream->commons->held_bytes += bytes - stream->held_bytes;
    stream->held_bytes = bytes;
}

void stream_reader_rest(struct stream_reader *stream)
{
    count_held(stream, 0);
    stream->unread_bytes = 0;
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
                                     .commons = stream->commons,
                                     .number = stream->number,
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

uint64_t stream_reader_reached_ns(const struct stream_reader *stream)
{
    return stream->call.layout
               ? stream->call.start_ns
               : g_array_index(stream->places, struct chunk_place, 0).base_ns + stream->call.process->shift_ns;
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
    stream->unread_bytes = 0;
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

/* Gives the buffer that size, and keeps as much as fits of what is left to decode. */
static void move_rest(struct stream_reader *stream, size_t bytes)
{
    size_t kept = word_min(bytes, cursor_size(stream->rest));
    uint8_t *buffer = memcpy(g_malloc(bytes), stream->rest.at, kept);
    g_free(stream->buffer);
    stream->buffer = buffer;
    stream->rest = (struct cursor){buffer, buffer + kept};
}

/* The whole chunk has been read once, for its checksum. */
static void narrow_to_window(struct stream_reader *stream)
{
    stream->unread_offset = current_place(stream)->offset + sizeof(struct trace_chunk) + WINDOW_BYTES;
    stream->unread_bytes = cursor_size(stream->rest) - WINDOW_BYTES;
    move_rest(stream, WINDOW_BYTES);
    count_held(stream, 0);
}

static void slide_window(struct stream_reader *stream)
{
    size_t kept = cursor_size(stream->rest);
    size_t wanted = word_min(word_max(WINDOW_BYTES, 2 * kept) - kept, stream->unread_bytes);
    move_rest(stream, kept + wanted);
    size_t got = trace_file_read(&stream->call.process->file, stream->unread_offset, stream->buffer + kept, wanted);
    stream->rest.end += got;
    stream->unread_offset += got;
    stream->unread_bytes -= got;
    if (got < wanted)
        reject_record(stream);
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
    g_free(stream->buffer);
    stream->buffer = g_malloc(place->present_bytes);
    count_held(stream, place->present_bytes);
    stream->rest = (struct cursor){stream->buffer, stream->buffer};
    stream->last_ns = place->base_ns + stream->call.process->shift_ns;
    load_records(stream);
    if (stream->commons->held_bytes > MOST_HELD_BYTES && stream->is_complete &&
        stream->rest.end - stream->rest.at > WINDOW_BYTES)
        narrow_to_window(stream);
}

ALWAYS_INLINE void take_values(struct cursor *cursor, const struct layout_part *part, uint64_t *words,
                               struct trace_value *values)
{
    for (const struct layout_field *field = part->fields; field->offset != LAYOUT_END; field++, words++) {
        struct trace_value *value = (struct trace_value *)((char *)values + field->offset);
        if (field->is_memory)
            *value = trace_value_take(cursor);
        else
            *value = (struct trace_value){NULL, *words += zigzag_decode(cursor_varint(cursor))};
    }
}

static void clear_exit(struct trace_call *call)
{
    call->is_finished = false;
    call->status = CL_SUCCESS;
    call->reason = (struct trace_value){0};
    call->end_ns = call->start_ns;
    for (size_t i = 0; i < call->layout->exit.count; i++)
        call->values[call->layout->exit.fields[i].offset / sizeof *call->values] = (struct trace_value){0};
}

ALWAYS_INLINE cl_int take_outcome(struct cursor *cursor, struct trace_value *reason)
{
    uint64_t outcome = cursor_varint(cursor);
    *reason = UNLIKELY(outcome & TRACE_HAS_REASON) ? trace_value_take(cursor) : (struct trace_value){0};
    return (cl_int)zigzag_decode(outcome >> 1);
}

ALWAYS_INLINE uint64_t *exit_words(struct definition *definition)
{
    return definition->words + definition->layout->entry.count;
}

ALWAYS_INLINE void take_exit(struct stream_reader *stream, struct definition *definition, struct cursor cursor)
{
    struct trace_call *call = &stream->call;
    call->end_ns = stream->last_ns += cursor_varint(&cursor);
    call->status = take_outcome(&cursor, &call->reason);
    take_values(&cursor, &definition->layout->exit, exit_words(definition), call->values);
    stream->rest.at = cursor.at;
    stream->state = STREAM_BETWEEN_CALLS;
    call->is_finished = (LIKELY(cursor.at <= cursor.end && call->end_ns >= call->start_ns) || reject_record(stream));
}

ALWAYS_INLINE struct definition *find_definition(const struct stream_reader *stream, uint64_t id)
{
    struct definition *definition = id < stream->definition_count ? stream->definitions[id] : NULL;
    return definition && definition->chunk == stream->next_place ? definition : NULL;
}

static void skip_values(struct cursor *cursor, const struct layout_part *part)
{
    for (size_t i = 0; i < part->count; i++)
        if (part->fields[i].is_memory)
            trace_value_take(cursor);
        else
            cursor_varint(cursor);
}

/* Whether the window holds all of the next record: of a call, both the entry and the exit. */
static bool holds_record(const struct stream_reader *stream)
{
    struct cursor cursor = stream->rest;
    uint64_t op = cursor_varint(&cursor);
    const struct definition *definition = NULL;
    if (op >= TRACE_OP_FIRST_CALL && (definition = find_definition(stream, op - TRACE_OP_FIRST_CALL))) {
        skip_values(&cursor, &definition->layout->entry);
        cursor_varint(&cursor);
    } else if (op == TRACE_OP_RESUME) {
        definition = find_definition(stream, cursor_varint(&cursor));
    } else if (op == TRACE_OP_THREAD) {
        cursor_varint(&cursor);
        cursor_varint(&cursor);
    } else if (op == TRACE_OP_DEFINE || op == TRACE_OP_STACK) {
        if (op == TRACE_OP_STACK)
            cursor_take(&cursor, sizeof stream->stack);
        else
            cursor_varint(&cursor);
        trace_value_take(&cursor);
    }
    if (definition) {
        cursor_varint(&cursor);
        take_outcome(&cursor, &(struct trace_value){0});
        skip_values(&cursor, &definition->layout->exit);
    }
    return cursor.at <= cursor.end;
}

__attribute__((noinline)) static bool find_more(struct stream_reader *stream)
{
    if (!stream->is_complete && stream->rest.at >= stream->rest.end)
        load_records(stream);
    for (;;) {
        /* A call's entry points into the window, which holds its exit too. */
        while (stream->unread_bytes && stream->state != STREAM_AWAITS_EXIT && !holds_record(stream))
            slide_window(stream);
        if (stream->rest.at < stream->rest.end || !stream->is_complete || stream->next_place == stream->places->len)
            return stream->rest.at < stream->rest.end;
        start_chunk(stream);
    }
}

ALWAYS_INLINE bool has_more(struct stream_reader *stream)
{
    return LIKELY(stream->rest.at < stream->rest.end && !stream->unread_bytes) || find_more(stream);
}

ALWAYS_INLINE void take_entry(struct stream_reader *stream, struct definition *definition, struct cursor *cursor)
{
    struct trace_call *call = &stream->call;
    const struct layout *layout = call->layout = definition->layout;
    call->function = layout->function;
    if (UNLIKELY(layout->is_partial))
        memset(call->values, 0, sizeof call->values);
    take_values(cursor, &layout->entry, definition->words, call->values);
    call->start_ns = stream->last_ns += cursor_varint(cursor);
    call->tid = stream->tid;
    call->depth = stream->depth;
    call->stack = stream->stack;
    stream->stack = 0;
}

static bool take_definition(struct stream_reader *stream)
{
    uint64_t id = cursor_varint(&stream->rest);
    const struct layout *layout = layouts_find(&stream->commons->layouts, trace_value_take(&stream->rest));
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
        g_malloc0(sizeof(struct definition) + (layout->entry.count + layout->exit.count) * sizeof(uint64_t));
    *stream->definitions[id] = (struct definition){.layout = layout, .chunk = stream->next_place};
    return true;
}

static bool take_stack(struct stream_reader *stream)
{
    const uint8_t *hash = cursor_take(&stream->rest, sizeof stream->stack);
    struct trace_value frames = trace_value_take(&stream->rest);
    stream->stack = hash ? word_at(hash, 0) : 0;
    GHashTable *stacks = stream->call.process->stacks;
    if (frames.bytes && !g_hash_table_contains(stacks, word_pointer(stream->stack)))
        g_hash_table_insert(stacks, word_pointer(stream->stack), stream_commons_stack(stream->commons, frames));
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
        take_exit(stream, definition, stream->rest);
        return true;
    }
    /* Its entry was lost with the chunk before. */
    struct trace_value ignored[TRACE_MAX_FIELDS + 1];
    stream->last_ns += cursor_varint(&stream->rest);
    take_outcome(&stream->rest, ignored);
    take_values(&stream->rest, &definition->layout->exit, exit_words(definition), ignored);
    return true;
}

__attribute__((noinline)) static void take_other(struct stream_reader *stream, uint64_t op)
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
__attribute__((noinline)) static void find_exit(struct stream_reader *stream)
{
    while (stream->state != STREAM_BETWEEN_CALLS && has_more(stream)) {
        if (stream->state == STREAM_AWAITS_EXIT)
            take_exit(stream, stream->in_flight, stream->rest);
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
    while (LIKELY(stream->state == STREAM_BETWEEN_CALLS)) {
        if (!has_more(stream))
            return false;
        struct cursor cursor = stream->rest;
        uint64_t op = cursor_varint(&cursor);
        struct definition *definition = find_definition(stream, op - TRACE_OP_FIRST_CALL);
        if (UNLIKELY(!definition)) {
            stream->rest = cursor;
            take_other(stream, op);
            continue;
        }
        take_entry(stream, definition, &cursor);
        if (LIKELY(cursor.at < cursor.end)) {
            take_exit(stream, definition, cursor);
            if (LIKELY(stream->call.is_finished))
                return true;
            break;
        }
        stream->call.is_finished = false;
        stream->rest = cursor;
        stream->in_flight = definition;
        if (cursor.at == cursor.end)
            stream->state = STREAM_AWAITS_EXIT;
        else
            reject_record(stream);
    }
    find_exit(stream);
    return true;
}
