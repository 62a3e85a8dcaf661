/* The listener's part in the path of a call. Like the recording's, it folds away over a constant row. */
#pragma once

#include "tracer/listener.h"
#include "tracer/record.h"

extern const struct listener *_Atomic listener_current;

/* The values are copied: a callback may free an input, and a length that the driver has rejected may be one that only
 * guest_copy() can follow. */
ALWAYS_INLINE void listener_take_part(struct heard_call *heard, struct call *call, const struct api_function *function,
                                      unsigned part, struct blob *store)
{
    static uint8_t nothing[1];
    struct trace_value values[API_MAX_FIELDS];
    int count = function->field_count;
    struct blob strings = {0};
    size_t bytes = 0;
    EACH_FIELD (int i = 0; i < count; i++) {
        const struct api_field *field = &function->fields[i];
        values[i] = !record_is_in_part(field, part) ? (struct trace_value){0}
                    : part == 0                     ? record_input(call, field, call->args[i], &strings)
                                                    : record_output(call, function, i);
        bytes += values[i].bytes ? values[i].word : 0;
    }
    store->failed = false;
    uint8_t *to = bytes == 0 ? nothing : blob_reserve(store, bytes) ? store->bytes : NULL;
    EACH_FIELD (int i = 0; i < count; i++) {
        struct trace_value value = values[i];
        if (value.bytes && LIKELY(to)) {
            heard->values[i] = (struct trace_value){to, value.word};
            to = guest_copy(to, value.bytes, value.word);
        } else if (part == 0 || record_is_in_part(&function->fields[i], part)) {
            heard->values[i] = (struct trace_value){NULL, value.bytes ? (uintptr_t)value.bytes : value.word};
        }
    }
    if (strings.bytes)
        blob_free(&strings);
}

/* Returns the listener for listener_end(), or NULL. */
ALWAYS_INLINE const struct listener *listener_begin(struct heard_call *heard, struct call *call,
                                                    const struct api_function *function, struct level *level)
{
    const struct listener *listener = listener_current;
    if (!listener)
        return NULL;
    heard->function = function->id;
    heard->tid = level->stream.tid;
    heard->depth = level->stream.depth;
    heard->status = CL_SUCCESS;
    heard->reason = (struct trace_value){0};
    level->reason_size = 0;
    listener_take_part(heard, call, function, 0, &level->heard_inputs);
    listener->begin(heard);
    return listener;
}

ALWAYS_INLINE void listener_end(const struct listener *listener, struct heard_call *heard, struct call *call,
                                const struct api_function *function, struct level *level)
{
    call->guest.known_page = 0; /* a callback may have unmapped it */
    listener_take_part(heard, call, function, TRACE_WIRE_EXIT, &level->heard_outputs);
    heard->status = call->status;
    if (UNLIKELY(level->reason_size))
        heard->reason = (struct trace_value){(const uint8_t *)level->reason, level->reason_size};
    listener->end(heard);
}
