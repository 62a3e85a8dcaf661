#include "trace/stream.h"

#include <sys/mman.h>

enum {
    THREAD_BYTES = 1 + 2 * VARINT_MAX_BYTES,
    LONGEST_NAME = 64,
    DEFINITION_BYTES = (1 + API_MAX_FIELDS) * (4 + 2 * LONGEST_NAME),
};

void trace_stream_init(struct trace_stream *stream, struct trace_writer *writer, uint64_t now_ns)
{
    stream->writer = writer;
    stream->last_ns = now_ns;
    pthread_mutex_lock(&writer->lock);
    stream->id = ++writer->last_stream;
    stream->next = writer->streams;
    writer->streams = stream;
    pthread_mutex_unlock(&writer->lock);
}

static void seal(struct trace_chunk *chunk)
{
    uint32_t used = chunk->used;
    chunk->seal = (uint64_t)trace_check(chunk + 1, used) << 32 | used;
}

void trace_streams_seal(struct trace_writer *writer)
{
    /* A signal handler may have called exit() while this very thread held the lock. */
    if (pthread_mutex_timedlock(&writer->lock, &(struct timespec){.tv_sec = time(NULL) + 2}) != 0)
        return;
    for (struct trace_stream *stream = writer->streams; stream; stream = stream->next)
        if (stream->chunk)
            seal(stream->chunk);
    pthread_mutex_unlock(&writer->lock);
}

static void put_thread(struct trace_stream *stream)
{
    uint8_t *to = varint_put(stream->at, TRACE_OP_THREAD);
    trace_stream_commit(stream, varint_put(varint_put(to, stream->tid), stream->depth));
}

static bool start_chunk(struct trace_stream *stream, size_t bytes)
{
    struct trace_chunk identity = {.stream = stream->id, .sequence = stream->chunk_count, .base_ns = stream->last_ns};
    uint64_t offset = 0;
    struct trace_chunk *full = stream->chunk;
    struct trace_chunk *chunk = stream->writer ? trace_writer_add_chunk(stream->writer, &identity, THREAD_BYTES + bytes,
                                                                        stream->written_bytes, &offset)
                                               : NULL;
    if (!chunk) {
        trace_stream_abandon(stream);
        return false;
    }
    pthread_mutex_lock(&stream->writer->lock); /* against trace_streams_seal() */
    stream->chunk = chunk;
    pthread_mutex_unlock(&stream->writer->lock);
    if (full) {
        seal(full);
        munmap(full, full->bytes);
    }
    stream->chunk_count++;
    stream->written_bytes += chunk->bytes;
    stream->at = (uint8_t *)(chunk + 1);
    stream->end = (uint8_t *)chunk + chunk->bytes;
    put_thread(stream);
    return true;
}

static bool has_room(const struct trace_stream *stream, size_t bytes)
{
    return bytes <= (size_t)(stream->end - stream->at);
}

void trace_stream_abandon(struct trace_stream *stream)
{
    stream->end = stream->at;
}

void trace_stream_assign(struct trace_stream *stream, uint32_t tid, uint32_t depth)
{
    stream->tid = tid;
    stream->depth = depth;
    if (has_room(stream, THREAD_BYTES))
        put_thread(stream);
    else
        trace_stream_abandon(stream);
}

static uint8_t *put_value(uint8_t *to, struct trace_value value)
{
    to = trace_value_put_head(to, value);
    return value.bytes ? mempcpy(to, value.bytes, value.word) : to;
}

void trace_stream_add_stack(struct trace_stream *stream, uint64_t hash, const struct blob *frames)
{
    size_t bytes = 1 + sizeof hash + TRACE_VALUE_OVERHEAD + (frames ? frames->size : 0);
    if (!has_room(stream, bytes) && !start_chunk(stream, bytes))
        return;
    uint8_t *to = mempcpy(varint_put(stream->at, TRACE_OP_STACK), &hash, sizeof hash);
    trace_stream_commit(stream, put_value(to, frames ? trace_value_of_blob(frames) : (struct trace_value){0}));
}

void trace_stream_add_note(struct trace_stream *stream, uint64_t ns, const struct trace_note *note)
{
    const struct api_function *function = &api_functions[API_data_note];
    size_t bytes = (function->field_count + (size_t)3) * TRACE_VALUE_OVERHEAD + note->text.word + note->content.word;
    uint8_t *to = trace_stream_begin_entry(stream, function->id, true, bytes);
    if (!to)
        return;
    for (size_t i = 0; i < TRACE_NOTE_WORDS; i++)
        to = trace_stream_put_word(stream, to, function->first_field + i, word_at(note, i));
    to = trace_stream_put_time(stream, put_value(put_value(to, note->text), note->content), ns);
    trace_stream_commit(stream, varint_put(trace_stream_put_time(stream, to, ns), CL_SUCCESS));
}

static uint8_t *put_name(uint8_t *to, const char *name)
{
    return put_value(to, (struct trace_value){(const uint8_t *)name, strnlen(name, LONGEST_NAME)});
}

static size_t encode_definition(uint8_t *start, const struct api_function *function, bool hidden)
{
    uint8_t *to = varint_put(start, (hidden ? TRACE_HIDDEN : 0) | (function->has_status ? TRACE_HAS_STATUS : 0) |
                                        (function->is_callback ? TRACE_IS_CALLBACK : 0));
    to = varint_put(put_name(to, function->name), function->param_count);
    for (size_t i = 0; i < function->field_count; i++) {
        const struct api_field *field = &function->fields[i];
        to = put_name(put_name(varint_put(to, trace_wire(field->passing)), field->name), field->type->name);
    }
    return (size_t)(to - start);
}

bool trace_stream_define(struct trace_stream *stream, enum api_function_id id, bool hidden, size_t bytes)
{
    const struct api_function *function = &api_functions[id];
    uint8_t definition[DEFINITION_BYTES];
    struct trace_value value = {definition, encode_definition(definition, function, hidden)};
    bytes += 1 + VARINT_MAX_BYTES + TRACE_VALUE_OVERHEAD + value.word;
    if (!has_room(stream, bytes) && !start_chunk(stream, bytes))
        return false;
    trace_stream_commit(stream, put_value(varint_put(varint_put(stream->at, TRACE_OP_DEFINE), id), value));
    stream->defined_in[id] = stream->chunk_count;
    memset(&stream->previous[function->first_field], 0, function->field_count * sizeof *stream->previous);
    return true;
}

bool trace_stream_resume(struct trace_stream *stream, enum api_function_id id, bool hidden, size_t bytes)
{
    trace_stream_abandon(stream);
    if (!trace_stream_define(stream, id, hidden, 1 + VARINT_MAX_BYTES + bytes))
        return false;
    stream->at = varint_put(varint_put(stream->at, TRACE_OP_RESUME), id);
    return true;
}
