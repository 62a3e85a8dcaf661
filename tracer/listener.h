/* Writes each call into a listener's memory, in the calling thread and with the values that a trace would hold. It
 * needs no file, and the recording's filters do not apply.
 *
 * Fresh memory costs more than all else, and programs repeat themselves. So a call is made into a row of words, and
 * only those are written that differ from the row that was last in its slot. */
#pragma once

#include "base/lock.h"
#include "trace/value.h"

/* A row starts with these. A word for each field follows, and then the bytes of each field that has any, padded to
 * whole words; unless they are more than HEARD_ROW_BYTES. */
enum {
    HEARD_SEQ_STEP, /* from the call that was written before */
    HEARD_STACK,
    HEARD_TID_AND_STATUS,
    HEARD_SHAPE, /* the function's id; from bit 16, the fields whose word is a size of bytes; from bit 32, the depth */
    HEARD_FIELDS,
    HEARD_ROW_WORDS = 32,
    HEARD_ROW_BYTES = (HEARD_ROW_WORDS - HEARD_FIELDS - API_MAX_FIELDS) * sizeof(uint64_t),
    HEARD_SLOTS = 64,
};

_Static_assert(API_MAX_FIELDS <= 16, "the shape is too narrow");

/* After it come the words that differ, the bytes that were too many for the row, and the reason; each padded. */
struct heard_call {
    uint32_t differences; /* a bit for each word */
    uint16_t reason_bytes;
    uint8_t slot;
    uint8_t mark;
};

ALWAYS_INLINE size_t heard_padded(size_t bytes)
{
    return (bytes + sizeof(uint64_t) - 1) & -sizeof(uint64_t);
}

/* The writer has one, and so has each reader. With the first two members 0 it starts anew. */
struct heard_rows {
    uint64_t seq, used_slots;
    uint64_t words[HEARD_SLOTS][HEARD_ROW_WORDS];
};

ALWAYS_INLINE uint64_t *heard_row(struct heard_rows *rows, unsigned slot)
{
    if (UNLIKELY(!(rows->used_slots >> slot & 1))) {
        memset(rows->words[slot], 0, sizeof rows->words[slot]);
        rows->used_slots |= UINT64_C(1) << slot;
    }
    return rows->words[slot];
}

/* What a listener says of a call. As two words, it travels in registers. */
struct heard_notes {
    uint64_t stack;
    uint64_t flags; /* the lowest byte is the call's mark; from HEARD_FIRST_OWN on they are the listener's */
};

enum { HEARD_IS_WRITTEN = 1 << 8, HEARD_IS_URGENT = 1 << 9, HEARD_FIRST_OWN = 1 << 10 };

/* The lock guards the rest, and is held around the functions. None may call OpenCL. */
struct listener {
    struct lock lock;
    uint64_t start_count;  /* which numbers the calls */
    uint8_t *next, *limit; /* the room for calls */

    /* `frame` is the tracer's own, on the stack. What this one has written has zeros for outputs. */
    struct heard_notes (*begin)(enum api_function_id id, uintptr_t frame, bool blocks);
    /* Before the program sees the result; never, if a longjmp() leaves the call. */
    struct heard_notes (*end)(enum api_function_id id, uintptr_t frame, struct heard_notes notes);
    bool (*make_room)(size_t bytes); /* without it, the call goes unheard */
    void (*hurry)(void);             /* an urgent call has been written */

    bool wants_begin[API_FUNCTION_COUNT];
    struct heard_rows rows;
};

/* The listener must last. NULL ends the listening, though calls in flight still come to their end(). */
void listener_set(struct listener *listener);
