#include "tracer/listener.h"

#include "tracer/record.h"

static const struct listener *_Atomic current;

void listener_set(const struct listener *listener)
{
    if (atomic_exchange(&current, listener) != listener)
        recording_listen(listener != NULL);
}

/* Copies the memory of the fields in `mask`. A callback may free an input, and a length that the driver has rejected
 * may be one that only guest_copy() can follow. */
static void keep(struct blob *store, struct trace_value *values, uint32_t mask, size_t bytes)
{
    store->size = 0;
    store->failed = false;
    uint8_t *to = blob_reserve(store, bytes) ? store->bytes : NULL;
    for (; mask; mask &= mask - 1) {
        struct trace_value *value = &values[__builtin_ctz(mask)];
        const uint8_t *from = value->bytes;
        *value = to ? (struct trace_value){to, value->word} : (struct trace_value){NULL, (uintptr_t)from};
        to = to ? guest_copy(to, from, value->word) : NULL;
    }
}

ALWAYS_INLINE void take_part(struct heard_call *heard, struct call *call, unsigned part, struct blob *store)
{
    const struct api_function *function = call->function;
    struct blob strings = {0};
    uint32_t mask = 0;
    size_t bytes = 0;
    for (int i = 0; i < function->field_count; i++) {
        const struct api_field *field = &function->fields[i];
        struct trace_value *value = &heard->values[i];
        if (!record_is_in_part(field, part)) {
            if (part == 0)
                *value = (struct trace_value){0};
            continue;
        }
        *value = part == 0 ? record_input(call, field, call->args[i], &strings) : record_output(call, function, i);
        mask |= (uint32_t)(value->bytes != NULL) << i;
        bytes += value->bytes ? value->word : 0;
    }
    if (mask)
        keep(store, heard->values, mask, bytes);
    if (strings.bytes)
        blob_free(&strings);
}

const struct listener *listener_begin(struct heard_call *heard, struct call *call, struct level *level)
{
    const struct listener *listener = current;
    if (!listener)
        return NULL;
    heard->function = call->function->id;
    heard->tid = level->stream.tid;
    heard->depth = level->stream.depth;
    heard->status = CL_SUCCESS;
    heard->reason = (struct trace_value){0};
    level->reason_size = 0;
    take_part(heard, call, 0, &level->heard_inputs);
    listener->begin(heard);
    return listener;
}

void listener_end(const struct listener *listener, struct heard_call *heard, struct call *call, struct level *level)
{
    call->guest.known_page = 0; /* a callback may have unmapped it */
    take_part(heard, call, TRACE_WIRE_EXIT, &level->heard_outputs);
    heard->status = call->status;
    if (level->reason_size)
        heard->reason = (struct trace_value){(const uint8_t *)level->reason, level->reason_size};
    listener->end(heard);
}
