/* The listener's part in the path of a call. Like the recording's, it folds away over a constant row. */
#pragma once

#include "tracer/listener.h"
#include "tracer/record.h"

extern struct listener *_Atomic listener_current;

/* What a call carries from its start to its end. */
struct hearing {
    uint64_t seq;
    struct heard_notes notes;
    struct trace_value values[API_MAX_FIELDS];
};

/* They are copied: a callback may free one, and a length that the driver has rejected may be one that only
 * guest_copy() can follow. */
ALWAYS_INLINE void listener_take_inputs(struct hearing *hearing, struct call *call, const struct api_function *function,
                                        struct blob *store)
{
    static uint8_t nothing[1];
    struct blob strings = {0};
    size_t bytes = 0;
    EACH_FIELD (int i = 0; i < function->field_count; i++) {
        const struct api_field *field = &function->fields[i];
        struct trace_value *value = &hearing->values[i];
        if (record_is_in_part(field, 0))
            *value = record_input(call, field, call->args[i], &strings);
        bytes += value->bytes ? value->word : 0;
    }
    store->failed = false;
    uint8_t *to = bytes == 0 ? nothing : blob_reserve(store, bytes) ? store->bytes : NULL;
    EACH_FIELD (int i = 0; i < function->field_count; i++) {
        struct trace_value value = hearing->values[i];
        if (!value.bytes)
            continue;
        hearing->values[i] = (struct trace_value){to, LIKELY(to) ? value.word : (uintptr_t)value.bytes};
        to = LIKELY(to) ? guest_copy(to, value.bytes, value.word) : NULL;
    }
    if (strings.bytes)
        blob_free(&strings);
}

struct row_writer {
    uint64_t *row, *to;
    uint32_t differences;
};

ALWAYS_INLINE void listener_put_word(struct row_writer *writer, size_t index, uint64_t word)
{
    if (LIKELY(writer->row[index] == word))
        return;
    *writer->to++ = writer->row[index] = word;
    writer->differences |= UINT32_C(1) << index;
}

/* Returns the index that follows. */
ALWAYS_INLINE size_t listener_put_bytes(struct row_writer *writer, size_t index, struct trace_value value)
{
    for (size_t offset = 0; offset < value.word; offset += sizeof(uint64_t))
        listener_put_word(writer, index++, guest_word(value.bytes + offset, value.word - offset));
    return index;
}

/* Needs the lock. */
ALWAYS_INLINE void listener_write(struct listener *listener, const struct hearing *hearing,
                                  const struct api_function *function, const struct level *level, cl_int status)
{
    const struct trace_value *values = hearing->values;
    size_t bytes = 0;
    uint64_t shape = function->id | (uint64_t)level->stream.depth << 32;
    EACH_FIELD (int i = 0; i < function->field_count; i++) {
        bytes += values[i].bytes ? heard_padded(values[i].word) : 0;
        shape |= (uint64_t)(values[i].bytes != NULL) << (16 + i);
    }
    size_t most = sizeof(struct heard_call) + sizeof *listener->rows.words + bytes + sizeof level->reason;
    if (UNLIKELY(most > (size_t)(listener->limit - listener->next)) && !listener->make_room(most))
        return;
    /* Each argument of a kernel has a slot of its own. */
    enum { SLOT_STRIDE = 23 };
    uint8_t slot =
        (function->id + (function->arg_index < 0 ? 0 : values[function->arg_index].word * SLOT_STRIDE)) % HEARD_SLOTS;
    struct heard_call *heard = (struct heard_call *)listener->next;
    struct row_writer writer = {heard_row(&listener->rows, slot), (uint64_t *)(heard + 1), 0};
    listener_put_word(&writer, HEARD_SEQ_STEP, hearing->seq - listener->rows.seq);
    listener_put_word(&writer, HEARD_STACK, hearing->notes.stack);
    listener_put_word(&writer, HEARD_TID_AND_STATUS, level->stream.tid | (uint64_t)status << 32);
    listener_put_word(&writer, HEARD_SHAPE, shape);
    listener->rows.seq = hearing->seq;
    size_t index = HEARD_FIELDS;
    EACH_FIELD (int i = 0; i < function->field_count; i++)
        listener_put_word(&writer, index++, values[i].word);
    EACH_FIELD (int i = 0; i < function->field_count; i++) {
        if (values[i].bytes && LIKELY(bytes <= HEARD_ROW_BYTES)) {
            index = listener_put_bytes(&writer, index, values[i]);
        } else if (values[i].bytes) {
            guest_copy(writer.to, values[i].bytes, values[i].word);
            writer.to += heard_padded(values[i].word) / sizeof *writer.to;
        }
    }
    size_t reason_bytes = level->reason_size;
    if (UNLIKELY(reason_bytes))
        memcpy(writer.to, level->reason, reason_bytes);
    *heard = (struct heard_call){writer.differences, (uint16_t)reason_bytes, slot, (uint8_t)hearing->notes.flags};
    listener->next = (uint8_t *)writer.to + heard_padded(reason_bytes);
    if (UNLIKELY(hearing->notes.flags & HEARD_IS_URGENT))
        listener->hurry();
}

/* Returns the listener for listener_end(), or NULL. */
ALWAYS_INLINE struct listener *listener_begin(struct hearing *hearing, struct call *call,
                                              const struct api_function *function, struct level *level)
{
    struct listener *listener = level ? listener_current : NULL;
    /* Member by member, which folds away. */
    EACH_FIELD (int i = 0; i < function->field_count; i++)
        hearing->values[i] = (struct trace_value){0};
    hearing->notes = (struct heard_notes){0};
    hearing->seq = 0;
    if (!listener)
        return NULL;
    level->reason_size = 0;
    listener_take_inputs(hearing, call, function, &level->heard_inputs);
    lock_take(&listener->lock);
    hearing->seq = ++listener->start_count;
    if (UNLIKELY(listener->wants_begin[function->id]))
        hearing->notes =
            listener->begin(function->id, level->frame, function->blocking >= 0 && call->args[function->blocking]);
    if (UNLIKELY(hearing->notes.flags & HEARD_IS_WRITTEN))
        listener_write(listener, hearing, function, level, CL_SUCCESS);
    lock_give(&listener->lock);
    return listener;
}

ALWAYS_INLINE void listener_end(struct listener *listener, struct hearing *hearing, struct call *call,
                                const struct api_function *function, struct level *level)
{
    call->guest.known_page = 0; /* a callback may have unmapped it */
    EACH_FIELD (int i = 0; i < function->field_count; i++)
        if (record_is_in_part(&function->fields[i], TRACE_WIRE_EXIT))
            hearing->values[i] = record_output(call, function, i);
    lock_take(&listener->lock);
    hearing->notes = listener->end(function->id, level->frame, hearing->notes);
    if (LIKELY(hearing->notes.flags & HEARD_IS_WRITTEN))
        listener_write(listener, hearing, function, level, call->status);
    lock_give(&listener->lock);
}
