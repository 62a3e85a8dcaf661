#include "tracer/data/notes.h"

#include "trace/block_writer.h"
#include "tracer/thread.h"

#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int cancel_state;
static struct block_writer blocks;

void data_lock(void)
{
    int state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    this_thread.is_capturing = true;
    pthread_mutex_lock(&lock);
    cancel_state = state;
}

void data_unlock(void)
{
    int state = cancel_state;
    pthread_mutex_unlock(&lock);
    this_thread.is_capturing = false;
    pthread_setcancelstate(state, NULL);
}

bool notes_are_kept(const struct call *call)
{
    return call->level && call->level->notes && !call->level->notes->writer->header->stop_ns;
}

static void stop_for_memory(const struct call *call)
{
    if (notes_are_kept(call))
        trace_writer_stop(call->level->notes->writer, "out of memory");
}

void *data_allocate(const struct call *call, size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory)
        stop_for_memory(call);
    return memory;
}

void data_check(const struct call *call, const struct blob *blob)
{
    if (blob->failed)
        stop_for_memory(call);
}

static uint64_t next_tick(struct clock *clock, uint64_t after_ns)
{
    uint64_t ns = 0;
    while (ns <= after_ns)
        ns = clock_now_ns(clock, true);
    return ns;
}

uint64_t notes_now(const struct call *call)
{
    struct clock *clock = &call->thread->clock;
    uint64_t ns = next_tick(clock, clock_now_ns(clock, true));
    next_tick(clock, ns);
    return ns;
}

void notes_mark(const struct call *call, uint64_t ns, enum trace_note_kind kind, uint64_t subject)
{
    if (notes_are_kept(call))
        trace_stream_add_note(call->level->notes, ns, &(struct trace_note){.kind = kind, .subject = subject});
}

void drafts_add(struct blob *drafts, const struct trace_note *note)
{
    blob_add(drafts, note, offsetof(struct trace_note, text));
    trace_value_add(drafts, note->text);
    trace_value_add(drafts, note->content);
}

/* The kernel's copy cannot fault, whatever other threads unmap. It refuses a device's memory, and a sandbox may refuse
 * all. */
static bool copy_runs(const struct iovec *runs, size_t count, struct iovec to)
{
    if (process_vm_readv(getpid(), &to, 1, runs, count, 0) == (ssize_t)to.iov_len)
        return true;
    struct guest guest = {0};
    uint8_t *at = to.iov_base;
    for (size_t i = 0; i < count; at += runs[i++].iov_len)
        if (!guest_read(&guest, (uintptr_t)runs[i].iov_base, at, runs[i].iov_len))
            return false;
    return true;
}

static bool copy_doubtful(const struct span *span, uint64_t offset, size_t bytes, uint8_t *to)
{
    static struct iovec runs[UIO_MAXIOV];
    for (size_t done = 0; done < bytes;) {
        size_t first = done;
        size_t count = 0;
        for (; done < bytes && count < COUNT_OF(runs); done += runs[count++].iov_len)
            runs[count] = (struct iovec){word_pointer(span_address(span, offset + done)),
                                         span_run_bytes(span, offset + done, bytes - done)};
        if (!copy_runs(runs, count, (struct iovec){to + first, done - first}))
            return false;
    }
    return true;
}

/* A block must match its digest, so one that may change is copied first. */
const uint8_t *notes_steady_block(const struct span *span, uint64_t offset, size_t bytes, enum trust trust)
{
    static _Alignas(64) uint8_t copy[TRACE_BLOCK_BYTES];
    if (trust == TRUST_DOUBTFUL)
        return copy_doubtful(span, offset, bytes, copy) ? copy : NULL;
    const uint8_t *block = span_gather(span, offset, bytes, copy);
    return trust == TRUST_STEADY || block == copy ? block : memcpy(copy, block, bytes);
}

bool notes_store(const struct call *call, const struct span *span, enum trust trust, struct blob *content)
{
    bool is_whole = notes_are_kept(call);
    for (uint64_t offset = 0; is_whole && offset < span_bytes(span); offset += TRACE_BLOCK_BYTES) {
        size_t bytes = word_min(span_bytes(span) - offset, TRACE_BLOCK_BYTES);
        struct trace_value block = {notes_steady_block(span, offset, bytes, trust), bytes};
        is_whole = block.bytes && block_writer_add(&blocks, call->level->notes->writer, block, content);
    }
    data_check(call, content);
    return is_whole;
}

void drafts_add_memory(const struct call *call, struct blob *drafts, struct trace_note note, enum trust trust)
{
    struct blob content = {0};
    if (notes_store(call, &note.span, trust, &content)) {
        note.content = trace_value_of_blob(&content);
        drafts_add(drafts, &note);
    }
    blob_free(&content);
}

void drafts_publish(const struct call *call, struct blob *drafts, uint64_t ns)
{
    data_check(call, drafts);
    struct cursor rest = trace_value_open(trace_value_of_blob(drafts));
    while (rest.at < rest.end && notes_are_kept(call)) {
        struct trace_note note;
        memcpy(&note, rest.at, offsetof(struct trace_note, text));
        rest.at += offsetof(struct trace_note, text);
        note.text = trace_value_take(&rest);
        note.content = trace_value_take(&rest);
        if (!note.subject && note.kind != TRACE_NOTE_SHARED && note.kind != TRACE_NOTE_SETTLED)
            note.subject = call->start_ns;
        trace_stream_add_note(call->level->notes, ns, &note);
    }
    blob_free(drafts);
}

void notes_forget(void)
{
    block_writer_disown(&blocks);
}
