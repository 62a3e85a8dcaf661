#include "mock/recorded/recorded.h"
#include "mock/recorded/results.h"

static void enter(void)
{
    mock_start();
    mock_enter(API_clGetExtensionFunctionAddress);
}

static void start(const struct lessons *lessons)
{
    enter();
    results_lessons = lessons;
    recorded_is_on = true;
    mock_leave();
}

static void teach_pointers(struct piece piece)
{
    for (uint64_t at = piece.start + (-piece.start & 7); store_svm_high && at + sizeof at <= piece.end;
         at += sizeof at) {
        uint64_t word = word_at(word_pointer(at), 0);
        const struct store *target = store_find_svm(word, true);
        struct source source = {piece.source.symbol, piece.source.offset + (at - piece.start)};
        if (target && target->launch)
            results_lessons->pointer(&(struct index_pointer){source, target->name, word - target->start});
    }
}

/* Takes the bytes of the store's owed pieces, which lie at `address` and on. */
static void pay(struct store *store, uint64_t address, const uint8_t *bytes, size_t size)
{
    bool is_paid = false;
    uint64_t start = word_max(address, store->start);
    uint64_t end = word_min(address + size, store->end);
    for (struct walk walk = {.store = store, .span = span_linear(start, end - start)};
         start < end && walk_next(&walk);) {
        struct piece piece = walk.piece;
        if (!piece.owed.queue)
            continue;
        memcpy(word_pointer(piece.start), bytes + (piece.start - address), piece_size(piece));
        if (piece.kind != PIECE_LOST)
            results_lessons->result(piece.source, piece.start - address, piece_size(piece));
        if (piece.kind == PIECE_RESULT)
            teach_pointers(piece);
        results_mark_loaded(store, piece);
        is_paid = true;
    }
    /* Once, after the last block. */
    if (is_paid && store->is_fine && end == store->end)
        results_leave(store);
}

static bool learn(uint8_t *address, const uint8_t *bytes, size_t size)
{
    enter();
    for (struct store *store = store_debtors; store; store = store->next_debtor)
        pay(store, (uintptr_t)address, bytes, size);
    stores_drop_paid();
    bool is_explained = memcmp(address, bytes, size) == 0;
    if (!is_explained)
        memcpy(address, bytes, size);
    mock_leave();
    return is_explained;
}

static void forget(const uint8_t *address, size_t size)
{
    enter();
    store_set(&host_store, piece_known((uintptr_t)address, (uintptr_t)address + size));
    mock_leave();
}

static bool is_owed(const uint8_t *address, size_t size)
{
    enter();
    bool owes = false;
    struct store *store = store_find_svm((uintptr_t)address, false);
    for (struct walk walk = {.store = store, .span = span_linear((uintptr_t)address, size)}; store && walk_next(&walk);)
        owes |= walk.piece.owed.queue && walk.piece.kind != PIECE_NEW;
    mock_leave();
    return owes;
}

static void spoil(const void *memory)
{
    enter();
    struct mem *mem = object_find(memory, API_TYPE_MEM);
    struct store *store = mem ? store_of_mem(mem) : store_find_svm((uintptr_t)memory, false);
    if (store)
        store_set(store, (struct piece){.start = store->start, .end = store->end, .kind = PIECE_LOST});
    mock_leave();
}

const struct learner mock_learner = {start, learn, forget, is_owed, spoil};
