/* The calls as the tracer has written them, in the order in which they returned. They lie in a list of chunks, and do
 * not move. Only reading a chunk that is full needs no lock; all else needs the listener's. */
#pragma once

#include "trace/read/call.h"
#include "tracer/listener.h"

struct journal_reader {
    struct chunk *chunk; /* NULL before the first call */
    const uint8_t *at;
    struct trace_call *latest; /* that was read */
    uint8_t mark;              /* its */
    struct heard_rows rows;
    struct trace_call calls[HEARD_SLOTS]; /* what the rows mean */
    uint32_t telling_words[HEARD_SLOTS];  /* a call stays as it is until one of these differs; 0 if it never does */
};

/* It will keep the listener's room. */
void journal_init(struct listener *listener);

/* Forgets all calls. Each reader must be rewound. */
void journal_restart(void);

/* The same, but one reader, which has read them all, can go on. No other can read what follows. */
void journal_discard(struct journal_reader *reader);

/* Gives the listener a new chunk, unless it has that much room. False if out of memory. */
bool journal_make_room(size_t bytes);

/* Of all the calls. */
size_t journal_bytes(void);

static inline void journal_rewind(struct journal_reader *reader)
{
    reader->chunk = NULL;
}

/* Moves on to the next chunk, if the reader is at the end of one. Returns where the calls in its chunk end; with
 * `is_full_only`, the chunk that is being written counts as empty. */
const uint8_t *journal_look(struct journal_reader *reader, bool is_full_only);

/* The listener makes each before the first such call is written. */
extern struct layout journal_layouts[API_FUNCTION_COUNT];

void journal_interpret(struct journal_reader *reader, const struct heard_call *heard);

/* The next call, which journal_look() must have shown. It lasts until the one after it is read, and has all but its
 * process and `is_finished`. */
ALWAYS_INLINE struct trace_call *journal_read(struct journal_reader *reader)
{
    const struct heard_call *heard = (const struct heard_call *)reader->at;
    const uint64_t *from = (const uint64_t *)(heard + 1);
    uint64_t *row = heard_row(&reader->rows, heard->slot);
    struct trace_call *call = reader->latest = &reader->calls[heard->slot];
    for (uint32_t rest = heard->differences; rest; rest &= rest - 1)
        row[__builtin_ctz(rest)] = *from++;
    reader->at = (const uint8_t *)from;
    reader->mark = heard->mark;
    call->seq = reader->rows.seq += row[HEARD_SEQ_STEP];
    uint32_t telling = reader->telling_words[heard->slot];
    if (!telling || heard->differences & telling || heard->reason_bytes)
        journal_interpret(reader, heard);
    return call;
}
