/* Encodes a call, once for each way of passing an argument. It is all inline: with a constant row of the
 * function table, the loops unroll and the switches fold away. */
#pragma once

#include "tracer/call.h"
#include "tracer/thread.h"

#ifdef CALL_ROWS_ARE_CONSTANT
#define EACH_FIELD _Pragma("GCC unroll 32") for
#else
#define EACH_FIELD for
#endif

ALWAYS_INLINE uint64_t record_count(const struct call *call, const struct api_field *field)
{
    return field->count < 0 ? field->limit : word_min(call->args[field->count], field->limit);
}

ALWAYS_INLINE struct trace_value record_input(struct call *call, const struct api_field *field, uint64_t arg,
                                              struct blob *strings)
{
    switch (field->passing) {
    case API_IN_MEMORY:
        return guest_memory(&call->guest, arg, record_count(call, field) * field->unit);
    case API_IN_STRING:
        return guest_string(&call->guest, arg);
    case API_IN_PROPERTIES:
        return guest_properties(&call->guest, field->type, arg);
    case API_IN_STRINGS:
        if (arg)
            guest_add_strings(&call->guest, strings, arg, field->written < 0 ? 0 : call->args[field->written],
                              record_count(call, field));
        if (arg && (strings->size || !record_count(call, field)))
            return trace_value_of_blob(strings);
        break;
    case API_IN_WORD:
    case API_IN_CALLBACK:
    case API_LATE:
    case API_HOOKED:
    case API_OUT:
    case API_OUT_ALWAYS:
    case API_OUT_STATUS:
    case API_OUT_EVENT:
    case API_RETURNED:
    case API_FACTS:
    case API_TIMES:
        break;
    }
    return (struct trace_value){NULL, arg};
}

/* What the driver wrote: no more than it says it had, and no more than there was room for. */
ALWAYS_INLINE struct trace_value record_written(struct call *call, const struct api_function *function, int i)
{
    const struct api_field *field = &function->fields[i];
    uint64_t count = record_count(call, field);
    if (field->written >= 0 && call->args[i])
        count =
            word_min(count, word_load(word_pointer(call->sent[field->written]), function->fields[field->written].unit));
    return guest_used_memory(&call->guest, call->args[i], count * field->unit);
}

ALWAYS_INLINE struct trace_value record_output(struct call *call, const struct api_function *function, int i)
{
    enum { REJECTED_BYTES = 128 }; /* of a rejected value, whose size is likely what is wrong */
    const struct api_field *field = &function->fields[i];
    uint64_t arg = i < function->param_count ? call->args[i] : 0;
    bool succeeded = call->status == CL_SUCCESS;
    switch (field->passing) {
    case API_LATE:
        return succeeded ? record_written(call, function, i)
                         : guest_memory(&call->guest, arg, word_min(record_count(call, field), REJECTED_BYTES));
    case API_OUT:
        return succeeded ? record_written(call, function, i) : (struct trace_value){NULL, arg};
    case API_OUT_ALWAYS:
        if (succeeded || call->status == CL_INVALID_BINARY)
            return guest_memory(&call->guest, arg, record_count(call, field) * field->unit);
        break;
    case API_HOOKED:
        return call->hooked.bytes ? trace_value_of_blob(&call->hooked) : (struct trace_value){NULL, arg};
    case API_OUT_STATUS:
        return (struct trace_value){arg ? (const uint8_t *)&call->status : NULL, arg ? sizeof call->status : 0};
    case API_OUT_EVENT:
        if (arg && succeeded && call->event)
            return (struct trace_value){(const uint8_t *)&call->event, sizeof(void *)};
        break;
    case API_RETURNED:
        return (struct trace_value){NULL, call->result};
    case API_FACTS:
        return trace_value_of_blob(&call->facts);
    case API_TIMES:
        return (struct trace_value){NULL, call->times};
    case API_IN_WORD:
    case API_IN_CALLBACK:
    case API_IN_MEMORY:
    case API_IN_STRING:
    case API_IN_STRINGS:
    case API_IN_PROPERTIES:
        break;
    }
    return (struct trace_value){NULL, arg};
}

/* The most that one part of a call takes, apart from memory. */
ALWAYS_INLINE size_t record_fixed_bytes(const struct api_function *function)
{
    return (function->field_count + (size_t)2) * TRACE_VALUE_OVERHEAD;
}

ALWAYS_INLINE bool record_is_in_part(const struct api_field *field, unsigned part)
{
    return (trace_wire(field->passing) & TRACE_WIRE_EXIT) == part;
}

ALWAYS_INLINE uint8_t *record_put_values(struct trace_stream *stream, uint8_t *to, const struct api_function *function,
                                         unsigned part, const struct trace_value *values, int count)
{
    EACH_FIELD (int i = 0; i < count; i++) {
        const struct api_field *field = &function->fields[i];
        if (!record_is_in_part(field, part))
            continue;
        if (trace_wire(field->passing) & TRACE_WIRE_MEMORY)
            to = guest_put_value(to, values[i]);
        else
            to = trace_stream_put_word(stream, to, (size_t)function->first_field + (size_t)i, values[i].word);
    }
    return to;
}

/* Commits the inputs before the driver sees them, so that the trace has the call that a process dies in. `start_ns` is
 * 0 unless notes have fixed it. */
ALWAYS_INLINE bool record_entry(struct call *call, const struct api_function *function, bool hidden, uint64_t start_ns)
{
    struct trace_value values[API_MAX_FIELDS];
    int count = function->field_count;
    struct blob strings = {0};
    size_t bytes = 2 * record_fixed_bytes(function); /* so that the usual exit fits the same chunk */
    EACH_FIELD (int i = 0; i < count; i++) {
        const struct api_field *field = &function->fields[i];
        values[i] =
            record_is_in_part(field, 0) ? record_input(call, field, call->args[i], &strings) : (struct trace_value){0};
        bytes += values[i].bytes ? values[i].word : 0;
    }
    struct trace_stream *stream = &call->level->stream;
    uint8_t *to = trace_stream_begin_entry(stream, function->id, hidden, bytes);
    if (LIKELY(to)) {
        to = record_put_values(stream, to, function, 0, values, count);
        call->start_ns = start_ns ? start_ns : clock_now_ns(&call->thread->clock, true);
        trace_stream_commit(stream, trace_stream_put_time(stream, to, call->start_ns));
    }
    if (strings.bytes)
        blob_free(&strings);
    return to != NULL;
}

/* With `may_be_marked`, a call that has succeeded can have a reason too: the mark of an injection. */
ALWAYS_INLINE void record_exit(struct call *call, const struct api_function *function, bool hidden, bool may_be_marked)
{
    struct trace_value values[API_MAX_FIELDS];
    int count = function->field_count;
    size_t bytes = record_fixed_bytes(function);
    call->guest.known_page = 0; /* a callback may have unmapped it */
    EACH_FIELD (int i = 0; i < count; i++) {
        bool is_output = record_is_in_part(&function->fields[i], TRACE_WIRE_EXIT);
        values[i] = is_output ? record_output(call, function, i) : (struct trace_value){0};
        bytes += values[i].bytes ? values[i].word : 0;
    }
    size_t reason_size = UNLIKELY(may_be_marked || call_has_failed(call, function)) ? call->level->reason_size : 0;
    if (UNLIKELY(reason_size))
        bytes += TRACE_VALUE_OVERHEAD + reason_size;
    struct trace_stream *stream = &call->level->stream;
    uint8_t *to = trace_stream_begin_exit(stream, function->id, hidden, bytes);
    if (LIKELY(to)) {
        to = trace_stream_put_time(stream, to, call->end_ns);
        to = varint_put(to, zigzag_encode((uint64_t)call->status) << 1 | (reason_size ? TRACE_HAS_REASON : 0));
        if (UNLIKELY(reason_size))
            to = guest_put_value(to, (struct trace_value){(const uint8_t *)call->level->reason, reason_size});
        trace_stream_commit(stream, record_put_values(stream, to, function, TRACE_WIRE_EXIT, values, count));
    }
}
