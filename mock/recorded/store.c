#include "mock/recorded/store.h"

#include <search.h>
#include <stdlib.h>

struct store host_store = {.end = UINT64_MAX, .is_hosts = true};
struct store *store_debtors;
bool stores_have_failed;
uint64_t store_svm_low = UINT64_MAX, store_svm_high;

static void *svm_stores;
static size_t count;

/* Equal if they overlap. */
static int compare(const void *a_data, const void *b_data)
{
    const struct store *a = a_data;
    const struct store *b = b_data;
    return (a->start >= b->end) - (a->end <= b->start);
}

struct store *store_new(const void *start, size_t size, bool is_svm)
{
    struct store *store = malloc(sizeof *store);
    if (store)
        *store = (struct store){.start = (uintptr_t)start, .end = (uintptr_t)start + size, .is_svm = is_svm};
    if (!store || (is_svm && !tsearch(store, &svm_stores, compare))) {
        stores_have_failed = true;
        free(store);
        return NULL;
    }
    store_svm_low = is_svm ? word_min(store_svm_low, store->start) : store_svm_low;
    store_svm_high = is_svm ? word_max(store_svm_high, store->end) : store_svm_high;
    count++;
    return store;
}

static void remove_debtor(struct store *store)
{
    if (store->is_debtor && (*store->debtor_link = store->next_debtor))
        store->next_debtor->debtor_link = store->debtor_link;
    store->is_debtor = false;
}

void store_free(struct store *store)
{
    remove_debtor(store);
    if (store->is_svm)
        tdelete(store, &svm_stores, compare);
    if (!svm_stores) {
        store_svm_low = UINT64_MAX;
        store_svm_high = 0;
    }
    blob_free(&store->pieces);
    blob_free(&store->notes);
    blob_free(&store->maps);
    free(store);
    count--;
}

size_t store_count(void)
{
    return count;
}

struct store *store_of_mem(struct mem *mem)
{
    struct mem *root = mem_root(mem);
    bool is_hosts = root->flags & CL_MEM_USE_HOST_PTR;
    struct store *shared = is_hosts ? store_find_svm((uintptr_t)root->bytes, false) : NULL;
    if (!shared && !root->store && (root->store = store_new(root->bytes, root->size, false)))
        root->store->is_hosts = is_hosts;
    return shared ? shared : root->store;
}

struct store *store_find_svm(uint64_t address, bool or_end)
{
    if (address < store_svm_low || address > store_svm_high)
        return NULL;
    struct store **node = tfind(&(struct store){.start = address, .end = address + 1}, &svm_stores, compare);
    if (!node && or_end)
        node = tfind(&(struct store){.start = address - 1, .end = address}, &svm_stores, compare);
    return node ? *node : NULL;
}

static void list_node(const void *node, VISIT visit, void *to)
{
    if (visit == postorder || visit == leaf)
        blob_add(to, node, sizeof(void *));
}

void store_list_svm(struct blob *to)
{
    twalk_r(svm_stores, list_node, to);
    stores_have_failed |= to->failed;
}

static struct piece *pieces_of(const struct store *store, size_t *piece_count)
{
    *piece_count = store->pieces.size / sizeof(struct piece);
    return (struct piece *)store->pieces.bytes;
}

/* The first that ends after the address. */
static size_t search(const struct store *store, uint64_t address)
{
    size_t low = 0;
    size_t high = 0;
    for (const struct piece *pieces = pieces_of(store, &high); low < high;) {
        size_t middle = (low + high) / 2;
        if (pieces[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct piece cut(struct piece piece, uint64_t start, uint64_t end)
{
    piece.source.offset += start - piece.start;
    piece.start = start;
    piece.end = end;
    return piece;
}

struct piece store_piece(const struct store *store, uint64_t start, uint64_t end)
{
    size_t piece_count = 0;
    const struct piece *pieces = pieces_of(store, &piece_count);
    size_t at = search(store, start);
    if (at == piece_count || pieces[at].start > start)
        return piece_known(start, at == piece_count ? end : word_min(end, pieces[at].start));
    return cut(pieces[at], start, word_min(end, pieces[at].end));
}

static bool continues(const struct piece *a, const struct piece *b)
{
    return a->end == b->start && a->kind == b->kind && a->is_loaded == b->is_loaded &&
           digest_equals(a->source.symbol, b->source.symbol) && a->source.offset + piece_size(*a) == b->source.offset &&
           a->owed.queue == b->owed.queue && a->owed.number == b->owed.number;
}

static void append(struct piece *list, size_t *list_count, struct piece piece)
{
    if (*list_count && continues(&list[*list_count - 1], &piece))
        list[*list_count - 1].end = piece.end;
    else if (piece.kind != PIECE_KNOWN)
        list[(*list_count)++] = piece;
}

static bool outlasts(const struct note *note, struct piece changed)
{
    return note->span.address >= changed.end || note->span.address + span_extent(&note->span) <= changed.start;
}

static void forget_notes(struct store *store, struct piece changed)
{
    struct note *notes = (struct note *)store->notes.bytes;
    size_t kept = 0;
    for (size_t i = 0; i < store->notes.size / sizeof *notes; i++)
        if (outlasts(&notes[i], changed))
            notes[kept++] = notes[i];
    store->notes.size = kept * sizeof *notes;
    if (store->copied.span.address && !outlasts(&store->copied, changed))
        store->copied = (struct note){0};
}

static void add_debtor(struct store *store)
{
    store->is_debtor = true;
    if ((store->next_debtor = store_debtors))
        store_debtors->debtor_link = &store->next_debtor;
    *(store->debtor_link = &store_debtors) = store;
}

void stores_drop_paid(void)
{
    for (struct store *store = store_debtors; store; store = store->next_debtor) {
        size_t left = 0;
        const struct piece *pieces = pieces_of(store, &left);
        while (left > 0 && !pieces[left - 1].owed.queue)
            left--;
        if (left == 0)
            remove_debtor(store);
    }
}

void store_set(struct store *store, struct piece piece)
{
    forget_notes(store, piece);
    if (piece.kind == PIECE_KNOWN && store->pieces.size == 0)
        return;
    if (!blob_reserve(&store->pieces, 2 * sizeof piece)) {
        stores_have_failed = true;
        return;
    }
    if (piece.owed.queue && !store->is_debtor)
        add_debtor(store);
    /* Those that it overlaps or touches give way to at most three. */
    size_t piece_count = 0;
    struct piece *pieces = pieces_of(store, &piece_count);
    size_t first = search(store, piece.start - 1);
    size_t end = search(store, piece.end);
    end += end < piece_count && pieces[end].start <= piece.end;
    struct piece list[3];
    size_t list_count = 0;
    if (first < end && pieces[first].start < piece.start)
        append(list, &list_count, cut(pieces[first], pieces[first].start, piece.start));
    append(list, &list_count, piece);
    if (first < end && pieces[end - 1].end > piece.end)
        append(list, &list_count, cut(pieces[end - 1], piece.end, pieces[end - 1].end));
    if (first + list_count != end)
        memmove(&pieces[first + list_count], &pieces[end], (piece_count - end) * sizeof piece);
    memcpy(&pieces[first], list, list_count * sizeof piece);
    store->pieces.size = (piece_count - (end - first) + list_count) * sizeof piece;
}

struct span span_of_mem(const struct mem *mem)
{
    const struct image_shape *shape = &mem->image;
    if (!shape->pixel_bytes)
        return span_linear((uintptr_t)mem->bytes, mem->size);
    return (struct span){(uintptr_t)mem->bytes,
                         {shape->extent[0] * shape->pixel_bytes, shape->extent[1], shape->extent[2]},
                         {shape->pitch[0], shape->pitch[1]}};
}

bool walk_next(struct walk *walk)
{
    walk->offset += piece_size(walk->piece);
    uint64_t left = span_bytes(&walk->span) - walk->offset;
    if (left == 0)
        return false;
    uint64_t start = span_address(&walk->span, walk->offset);
    walk->piece = store_piece(walk->store, start, start + span_run_bytes(&walk->span, walk->offset, left));
    return true;
}
