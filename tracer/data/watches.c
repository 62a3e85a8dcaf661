#include "tracer/data/watches.h"

#include "tracer/data/notes.h"
#include "tracer/data/transfers.h"
#include "tracer/probe.h"

/* A program that changes a source too early mostly does so before its next wait. These bound the cost. */
enum { MOST_WATCHES = 4096, MOST_LOOKS = 8, MOST_DOWNLOADS = 64 };

struct watch {
    struct span span;
    uint64_t hash, start_ns, queue;
    unsigned look_count;
};

/* The target of one of the latest reads. It is hashed as soon as the program may have learned that the read has
 * ended, and so may change it. If the read was in fact still under way, that costs a note, and makes no false one. */
struct download {
    struct span span; /* zeros if the place is free */
    uint64_t hash;
    bool is_hashed;
};

static struct watch *watches;
static size_t count;
static struct download downloads[MOST_DOWNLOADS];
static size_t download_count;

static bool hash_source(const struct span *span, enum trust trust, uint64_t *hash)
{
    *hash = 0;
    for (uint64_t offset = 0; offset < span_bytes(span); offset += TRACE_BLOCK_BYTES) {
        size_t bytes = word_min(span_bytes(span) - offset, TRACE_BLOCK_BYTES);
        const uint8_t *block = notes_steady_block(span, offset, bytes, trust);
        if (!block)
            return false;
        struct digest digest = hash_digest(block, bytes); /* the quicker of the two on long input */
        *hash = hash_bytes(&digest, sizeof digest, *hash);
    }
    return true;
}

void watches_look(const struct call *call)
{
    const struct api_function *function = call->function;
    uint64_t finished = function->id == API_clFinish ? call->args[function->queue] : 0;
    struct blob drafts = {0};
    size_t kept = 0;
    data_lock();
    for (struct watch *watch = watches; count > 0 && watch < watches + count; watch++) {
        uint64_t hash = 0;
        if (!hash_source(&watch->span, TRUST_DOUBTFUL, &hash) || hash != watch->hash)
            drafts_add(&drafts, &(struct trace_note){
                                    .kind = TRACE_NOTE_CHANGED, .subject = watch->start_ns, .span = watch->span});
        else if (watch->queue != finished && ++watch->look_count < MOST_LOOKS)
            watches[kept++] = *watch;
    }
    count = kept;
    if (drafts.size > 0)
        drafts_publish(call, &drafts, notes_now(call));
    data_unlock();
}

/* Of a read or a write. */
static bool find_host_span(struct call *call, struct span *span)
{
    const struct api_function *function = call->function;
    struct image_kind image =
        function->image < 0 ? (struct image_kind){0} : transfers_ask_image_kind(call, call->args[function->image]);
    return transfers_host_span(call, true, image, span);
}

static bool find_source(struct call *call, struct span *span)
{
    const struct api_function *function = call->function;
    if (function->moves == API_MOVES_COPY)
        return transfers_linear_span(call, api_find_param(function, API_TYPE_CSVM), span);
    return function->moves == API_MOVES_WRITE && find_host_span(call, span);
}

static bool hash_once(struct upload *upload, const struct span *span)
{
    upload->is_hashed = upload->is_hashed || hash_source(span, TRUST_DOUBTFUL, &upload->hash);
    return upload->is_hashed;
}

void watches_hash_upload(struct call *call, struct upload *upload)
{
    struct span span;
    if (call->function->moves != API_MOVES_WRITE || call->function->image >= 0 ||
        !transfers_host_span(call, false, (struct image_kind){0}, &span))
        return;
    data_lock();
    if (hash_once(upload, &span))
        notes_mark(call, notes_now(call), TRACE_NOTE_HASH, upload->hash);
    data_unlock();
}

static void take_transfer(const struct call *call, const struct span *span, struct upload *upload)
{
    for (struct download *each = downloads; each < downloads + MOST_DOWNLOADS; each++) {
        if (each->span.address != span->address)
            continue;
        if (call->function->moves == API_MOVES_WRITE && each->is_hashed &&
            span_bytes(span) == span_bytes(&each->span) && hash_once(upload, span) && upload->hash == each->hash) {
            struct blob drafts = {0};
            drafts_add(&drafts, &(struct trace_note){.kind = TRACE_NOTE_RETURNED, .span = *span});
            drafts_publish(call, &drafts, notes_now(call));
        }
        *each = (struct download){0};
    }
    if (call->function->moves != API_MOVES_READ)
        return;
    struct download *download = &downloads[download_count++ % MOST_DOWNLOADS];
    *download = (struct download){.span = *span};
    if (call->function->blocking >= 0 && call->args[call->function->blocking])
        download->is_hashed = hash_source(span, TRUST_STEADY, &download->hash);
}

static void follow_downloads(struct call *call, struct upload *upload)
{
    const struct api_function *function = call->function;
    struct span span;
    if ((function->moves != API_MOVES_READ && function->moves != API_MOVES_WRITE) || function->queue < 0 ||
        !find_host_span(call, &span))
        return;
    data_lock();
    take_transfer(call, &span, upload);
    data_unlock();
}

void watches_hash_downloads(void)
{
    data_lock();
    for (struct download *each = downloads; each < downloads + MOST_DOWNLOADS; each++) {
        if (!each->span.address || each->is_hashed)
            continue;
        each->is_hashed = hash_source(&each->span, TRUST_DOUBTFUL, &each->hash);
        if (!each->is_hashed)
            *each = (struct download){0};
    }
    data_unlock();
}

void watches_add(struct call *call, struct upload *upload)
{
    const struct api_function *function = call->function;
    follow_downloads(call, upload);
    struct watch watch = {.start_ns = call->start_ns};
    if (function->blocking < 0 || call->args[function->blocking] || !find_source(call, &watch.span))
        return;
    watch.queue = call->args[function->queue];
    data_lock();
    if (!watches)
        watches = data_allocate(call, MOST_WATCHES * sizeof *watches);
    if (watches && count < MOST_WATCHES && hash_once(upload, &watch.span)) {
        watch.hash = upload->hash;
        watches[count++] = watch;
    }
    data_unlock();
}

void watches_forget(void)
{
    count = 0;
    memset(downloads, 0, sizeof downloads);
}
