#include "testkit/journal.h"

#include "base/pages.h"

/* Most tests fit the first. Huge pages are no gain: a virtual machine may have to fetch each from its host. */
enum { FIRST_BYTES = 8 << 10, GROWTH = 4, LARGEST_BYTES = 128 << 10 };

struct chunk {
    struct chunk *_Atomic next; /* NULL until it is full */
    uint8_t *end;               /* of its calls, from then on */
    uint8_t calls[];
};

struct layout journal_layouts[API_FUNCTION_COUNT];

static struct listener *listener;
static struct chunk *first, *last;
static size_t full_bytes;

void journal_init(struct listener *its_listener)
{
    listener = its_listener;
    first = g_malloc(FIRST_BYTES);
    first->next = NULL;
    journal_restart();
}

static void write_into(struct chunk *chunk, size_t bytes)
{
    last = chunk;
    listener->next = chunk->calls;
    listener->limit = (uint8_t *)chunk + bytes;
}

static void empty(void)
{
    for (struct chunk *chunk = NULL; (chunk = first->next); free(chunk))
        first->next = chunk->next;
    full_bytes = 0;
    write_into(first, FIRST_BYTES);
}

void journal_restart(void)
{
    empty();
    listener->start_count = listener->rows.seq = listener->rows.used_slots = 0;
}

void journal_discard(struct journal_reader *reader)
{
    journal_look(reader, false);
    empty();
    reader->chunk = first;
    reader->at = first->calls;
}

bool journal_make_room(size_t bytes)
{
    if (bytes <= (size_t)(listener->limit - listener->next))
        return true;
    size_t usual_bytes = word_min(GROWTH * (size_t)(listener->limit - (uint8_t *)last), LARGEST_BYTES);
    bytes = word_max(sizeof *last + bytes, usual_bytes);
    struct chunk *chunk = malloc(bytes);
    if (!chunk)
        return false;
    pages_prepare(chunk, bytes);
    chunk->next = NULL;
    full_bytes = journal_bytes();
    last->end = listener->next;
    last->next = chunk;
    write_into(chunk, bytes);
    return true;
}

size_t journal_bytes(void)
{
    return full_bytes + (size_t)(listener->next - last->calls);
}

const uint8_t *journal_look(struct journal_reader *reader, bool is_full_only)
{
    if (!reader->chunk) {
        reader->chunk = first;
        reader->at = first->calls;
        reader->rows.seq = reader->rows.used_slots = 0;
    }
    for (struct chunk *next = NULL; (next = reader->chunk->next); reader->chunk = next, reader->at = next->calls)
        if (reader->at < reader->chunk->end)
            return reader->chunk->end;
    return is_full_only ? reader->at : listener->next;
}

void journal_interpret(struct journal_reader *reader, const struct heard_call *heard)
{
    const uint64_t *row = reader->rows.words[heard->slot];
    const uint64_t *fields = &row[HEARD_FIELDS];
    struct trace_call *call = &reader->calls[heard->slot];
    call->layout = &journal_layouts[(uint16_t)row[HEARD_SHAPE]];
    call->function = call->layout->function;
    call->stack = row[HEARD_STACK];
    call->tid = (uint32_t)row[HEARD_TID_AND_STATUS];
    call->status = (cl_int)(row[HEARD_TID_AND_STATUS] >> 32);
    call->depth = (uint32_t)(row[HEARD_SHAPE] >> 32);
    size_t count = call->function->field_count;
    for (size_t i = 0; i < count; i++)
        call->values[i] = (struct trace_value){NULL, fields[i]};
    uint16_t memory_fields = (uint16_t)(row[HEARD_SHAPE] >> 16);
    size_t bytes = 0;
    for (unsigned rest = memory_fields; rest; rest &= rest - 1)
        bytes += heard_padded(fields[__builtin_ctz(rest)]);
    const uint8_t *from = bytes > HEARD_ROW_BYTES ? reader->at : (const uint8_t *)&fields[count];
    for (unsigned rest = memory_fields; rest; rest &= rest - 1) {
        call->values[__builtin_ctz(rest)].bytes = from;
        from += heard_padded(fields[__builtin_ctz(rest)]);
    }
    reader->at = bytes > HEARD_ROW_BYTES ? from : reader->at;
    call->reason = (struct trace_value){heard->reason_bytes ? reader->at : NULL, heard->reason_bytes};
    reader->at += heard_padded(heard->reason_bytes);
    /* Those that lead into the journal hold for this call alone. */
    bool is_lasting = bytes <= HEARD_ROW_BYTES && !heard->reason_bytes;
    reader->telling_words[heard->slot] = is_lasting ? (UINT32_C(1) << (HEARD_FIELDS + count)) - 2 : 0;
}
