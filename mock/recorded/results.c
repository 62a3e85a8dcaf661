#include "mock/recorded/results.h"

#include "mock/recorded/recorded.h"

#include <stdarg.h>
#include <stdio.h>

enum { MOST_MESSAGES = 5, UNSEEN_PATTERN = 0xa5 };

struct index *results_index;
const struct lessons *results_lessons;

static size_t failure_count;

cl_int results_fail(const char *format, ...)
{
    char text[REASON_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    size_t size = 0;
    const char *remarks = results_index ? index_table(results_index, INDEX_REMARKS, 1, &size) : NULL;
    if (remarks && failure_count++ < MOST_MESSAGES) {
        recorded_tell_failure(text);
        if (size && failure_count == 1)
            message("%.*s", (int)size, remarks);
    }
    return reject(CL_OUT_OF_RESOURCES, "%s", text);
}

cl_int results_fail_again(void)
{
    return reject(CL_OUT_OF_RESOURCES, "it needs the result of a command that was not recorded");
}

cl_int results_fail_to_give(struct piece piece, const char *taker)
{
    const struct launch_record *record = piece.kind == PIECE_RESULT ? index_launch(results_index, piece.launch) : NULL;
    if (!record)
        return results_fail_again();
    return results_fail("%s needs %zu bytes at offset %lu of what the kernel '%.*s' left in launch %lu of %s, but the "
                        "recorded program did not read them all",
                        taker, piece_size(piece), piece.source.offset, (int)sizeof record->name, record->name,
                        record->number, results_index->path);
}

/* A repetition of the same work has the same names. */
static const struct store *find_named(const struct blob *stores, struct digest name)
{
    const struct store *found = NULL;
    for (size_t i = 0; i < stores->size / sizeof(void *); i++) {
        const struct store *each = word_pointer(word_at(stores->bytes, i));
        found = digest_equals(each->name, name) && (!found || each->launch > found->launch) ? each : found;
    }
    return found;
}

/* A pointer to what has been freed since stays as it was recorded. */
static void relocate(struct piece piece)
{
    size_t count = 0;
    const struct index_pointer *rows = index_table(results_index, INDEX_POINTERS, sizeof *rows, &count);
    uint64_t first = piece.source.offset;
    uint64_t end = first + piece_size(piece);
    struct source from = {piece.source.symbol, first - word_min(first, sizeof(void *) - 1)};
    struct blob stores = {0};
    const struct store *target = NULL;
    for (const struct index_pointer *row = rows + index_search(rows, count, sizeof *rows, from);
         row < rows + count && digest_equals(row->source.symbol, from.symbol) && row->source.offset < end; row++) {
        if (!stores.size)
            store_list_svm(&stores);
        if (!(target && digest_equals(target->name, row->allocation)) &&
            !(target = find_named(&stores, row->allocation)))
            continue;
        uint64_t pointer = target->start + row->displacement;
        uint64_t start = word_max(row->source.offset, first);
        memcpy(word_pointer(piece.start + start - first), (uint8_t *)&pointer + (start - row->source.offset),
               word_min(row->source.offset + sizeof pointer, end) - start);
    }
    blob_free(&stores);
}

bool results_fetch(struct piece piece)
{
    if (piece.kind == PIECE_LOST ||
        !index_read(results_index, piece.source, piece_size(piece), word_pointer(piece.start)))
        return false;
    relocate(piece);
    return true;
}

void results_mark_loaded(struct store *store, struct piece piece)
{
    piece.is_loaded = true;
    piece.owed = (struct ticket){0};
    store_set(store, store == &host_store ? piece_known(piece.start, piece.end) : piece);
}

bool results_load(struct store *store, struct span span, struct piece *missing)
{
    for (struct walk walk = {.store = store, .span = span}; walk_next(&walk);) {
        *missing = walk.piece;
        if (missing->kind == PIECE_KNOWN || missing->kind == PIECE_NEW || missing->is_loaded)
            continue;
        if (!results_fetch(walk.piece))
            return false;
        results_mark_loaded(store, walk.piece);
    }
    return true;
}

cl_int results_show(struct store *store, struct piece piece)
{
    uint64_t read[] = {piece.source.symbol.low, piece.source.symbol.high, piece.source.offset, piece_size(piece)};
    struct digest key = hash_digest(read, sizeof read);
    if (results_lessons && piece.kind == PIECE_RESULT && !store->is_fine)
        results_lessons->read(key);
    if (!results_lessons && (results_fetch(piece) || piece.kind == PIECE_NEW)) {
        results_mark_loaded(store, piece);
        return CL_SUCCESS;
    }
    /* A recorded program has not waited for this either, so it matters only if this one does. */
    if (!results_lessons && !store->is_fine && !index_find_key(results_index, key, &(size_t){0}))
        return results_fail_to_give(piece, "the host");
    if (!results_lessons && store == &host_store)
        memset(word_pointer(piece.start), UNSEEN_PATTERN, piece_size(piece));
    piece.owed = recorded_command;
    store_set(store, piece);
    return CL_SUCCESS;
}

static struct digest digest_of_store(const struct store *store)
{
    return hash_digest(word_pointer(store->start), store->end - store->start);
}

void results_look_at(struct store *store)
{
    if (!store->is_fine || store->pieces.size == 0)
        return;
    bool is_written = !digest_equals(store->seen, digest_of_store(store));
    for (struct walk walk = {.store = store, .span = span_of_store(store)}; walk_next(&walk);) {
        struct piece piece = walk.piece;
        if (piece.kind == PIECE_NEW || (is_written && piece.is_loaded)) {
            store_set(store, piece_known(piece.start, piece.end));
        } else if (is_written && piece.kind == PIECE_RESULT) {
            if (!results_lessons)
                results_fail_to_give(piece, "the host, which has written to a fine-grained allocation,");
            store_set(store, (struct piece){.start = piece.start, .end = piece.end, .kind = PIECE_LOST});
        }
    }
}

void results_leave(struct store *store)
{
    if (!store->is_fine || store->pieces.size == 0)
        return;
    for (struct walk walk = {.store = store, .span = span_of_store(store)}; walk_next(&walk);)
        if (walk.piece.kind != PIECE_KNOWN && !walk.piece.is_loaded)
            results_show(store, walk.piece);
    store->seen = digest_of_store(store);
}

cl_int recorded_check_wait(struct ticket last, bool is_in_order)
{
    for (struct store *store = results_lessons ? NULL : store_debtors; store; store = store->next_debtor) {
        const struct piece *pieces = (const struct piece *)store->pieces.bytes;
        for (size_t i = 0; i < store->pieces.size / sizeof *pieces; i++) {
            struct piece piece = pieces[i];
            if (piece.owed.queue != last.queue || piece.owed.number > last.number ||
                (!is_in_order && piece.owed.number != last.number))
                continue;
            piece.owed = (struct ticket){0};
            store_set(store, store == &host_store ? piece_known(piece.start, piece.end) : piece);
            return results_fail_to_give(piece, "the host");
        }
    }
    stores_drop_paid();
    return CL_SUCCESS;
}

void results_reset(void)
{
    blob_free(&host_store.pieces);
    stores_drop_paid();
    failure_count = 0;
    stores_have_failed = false;
    if (results_index)
        index_rewind(results_index);
}
