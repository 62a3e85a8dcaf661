/* What transfers and maps do to the stores. */
#include "mock/pattern.h"
#include "mock/recorded/known.h"
#include "mock/recorded/recorded.h"
#include "mock/recorded/results.h"

struct map {
    struct span span;
    cl_map_flags flags;
};

static struct span span_of_box(struct box box, const size_t region[3])
{
    return (struct span){(uintptr_t)box.start, {region[0], region[1], region[2]}, {box.pitch[0], box.pitch[1]}};
}

static struct piece piece_new(const struct store *store)
{
    uint64_t size = store->end - store->start;
    struct source source = {hash_digest((uint64_t[]){size, store->is_fine}, 2 * sizeof size), 0};
    return (struct piece){.start = store->start, .end = store->end, .kind = PIECE_NEW, .source = source};
}

void recorded_add_mem(struct mem *mem)
{
    struct store *store = store_of_mem(mem);
    if (store)
        store_set(store, piece_new(store));
}

/* A trace cannot tell which bytes of a fine-grained allocation the host wrote, so a launch's input includes those
 * that it left alone. They are undefined, and may as well be what they were in the recording. */
void recorded_add_svm(const void *start, size_t size, bool is_fine)
{
    struct store *store = store_new(start, size, true);
    if (!store)
        return;
    store->is_fine = store->is_hosts = is_fine;
    struct piece piece = piece_new(store);
    piece.owed.queue = is_fine && results_lessons ? start : NULL;
    if (is_fine && !results_lessons)
        results_fetch(piece);
    else
        store_set(store, piece);
}

void recorded_remove_svm(const void *start)
{
    struct store *store = store_find_svm((uintptr_t)start, false);
    if (store)
        store_free(store);
}

static struct store *store_of(struct mem *mem, const void *address)
{
    return mem ? store_of_mem(mem) : store_find_svm((uintptr_t)address, false);
}

/* Coarse-grained SVM is the host's while it is mapped. */
static struct store *store_of_side(struct box box)
{
    struct store *store = store_of(box.mem, box.start);
    if (!store)
        return &host_store;
    const struct map *maps = (const struct map *)store->maps.bytes;
    for (size_t i = 0; !box.mem && i < store->maps.size / sizeof *maps; i++)
        if ((uintptr_t)box.start - maps[i].span.address < span_extent(&maps[i].span))
            return &host_store;
    return store;
}

static cl_int check_stores(void)
{
    return stores_have_failed ? reject_memory() : CL_SUCCESS;
}

/* A launch will likely want their digest. */
static void copy_many(struct store *to, uint64_t address, struct piece piece)
{
    size_t size = piece_size(piece);
    store_set(to, piece_known(address, address + size));
    to->copied = (struct note){.span = span_linear(address, size),
                               .content = known_copy(word_pointer(address), word_pointer(piece.start), size)};
}

static cl_int copy_piece(struct store *to, uint64_t address, struct piece piece)
{
    if (piece.kind == PIECE_KNOWN && piece_size(piece) >= KNOWN_MANY_BYTES && store_keeps_notes(to) &&
        (address >= piece.end || address + piece_size(piece) <= piece.start)) {
        copy_many(to, address, piece);
        return CL_SUCCESS;
    }
    if (piece.kind == PIECE_KNOWN || piece.kind == PIECE_NEW || piece.is_loaded)
        memmove(word_pointer(address), word_pointer(piece.start), piece_size(piece));
    piece.end = address + piece_size(piece);
    piece.start = address;
    piece.owed = (struct ticket){0};
    if (to == &host_store && piece.kind != PIECE_KNOWN && !piece.is_loaded)
        return results_show(to, piece);
    store_set(to, to == &host_store ? piece_known(piece.start, piece.end) : piece);
    return CL_SUCCESS;
}

cl_int recorded_copy(struct box to, struct box from, const size_t region[3])
{
    struct store *source = store_of_side(from);
    struct store *target = store_of_side(to);
    struct span span = span_of_box(to, region);
    cl_int status = check_stores();
    results_look_at(source);
    results_look_at(target);
    for (struct walk walk = {.store = source, .span = span_of_box(from, region)};
         status == CL_SUCCESS && walk_next(&walk);) {
        walk.piece.end = walk.piece.start + span_run_bytes(&span, walk.offset, piece_size(walk.piece));
        status = copy_piece(target, span_address(&span, walk.offset), walk.piece);
    }
    results_leave(target);
    return status;
}

static void make_known(struct store *store, struct span span)
{
    for (struct walk walk = {.store = store, .span = span}; walk_next(&walk);)
        store_set(store, piece_known(walk.piece.start, walk.piece.end));
}

void recorded_begin_fill(struct box to)
{
    results_look_at(store_of_side(to));
}

void recorded_end_fill(struct box to, const size_t region[3])
{
    make_known(store_of_side(to), span_of_box(to, region));
    results_leave(store_of_side(to));
}

static cl_int begin_map(struct box box, const size_t region[3], cl_map_flags flags)
{
    struct store *store = store_of(box.mem, box.start);
    struct map map = {span_of_box(box, region), flags};
    TRY(check_stores());
    if (!store)
        return CL_SUCCESS;
    results_look_at(store);
    results_leave(store);
    if (store->is_fine)
        return CL_SUCCESS;
    if (flags == CL_MAP_WRITE_INVALIDATE_REGION)
        make_known(store, map.span);
    for (struct walk walk = {.store = store, .span = map.span}; walk_next(&walk);)
        if (walk.piece.kind != PIECE_KNOWN && !walk.piece.is_loaded)
            TRY(results_show(store, walk.piece));
    blob_add(&store->maps, &map, sizeof map);
    return store->maps.failed ? reject_memory() : CL_SUCCESS;
}

/* A result that never got there stays one. */
static void end_map(struct store *store, const struct map *map)
{
    for (struct walk walk = {.store = store, .span = map->span}; walk_next(&walk);) {
        struct piece piece = walk.piece;
        bool is_there = piece.kind == PIECE_KNOWN || piece.kind == PIECE_NEW || piece.is_loaded;
        piece.owed = (struct ticket){0};
        store_set(store, is_there && map->flags != CL_MAP_READ ? piece_known(piece.start, piece.end) : piece);
    }
}

/* If one address is mapped several times, nothing says which map ends. We keep the writable ones for last. */
static void end_any_map(struct mem *mem, const void *start)
{
    struct store *store = store_of(mem, start);
    struct map *maps = store ? (struct map *)store->maps.bytes : NULL;
    struct map *ending = NULL;
    for (size_t i = 0; maps && i < store->maps.size / sizeof *maps; i++) {
        if (maps[i].span.address != (uintptr_t)start)
            continue;
        end_map(store, &maps[i]);
        ending = !ending || maps[i].flags == CL_MAP_READ ? &maps[i] : ending;
    }
    if (ending)
        *ending = maps[(store->maps.size -= sizeof *maps) / sizeof *maps];
}

struct mapper {
    struct work work;
    struct mapping mapping;
};

static cl_int run_map(struct work *work)
{
    const struct mapping *mapping = &((struct mapper *)work)->mapping;
    TRY(begin_map(mapping->device, mapping->region, mapping->flags));
    if (mapping->host.start != mapping->device.start && mapping->flags != CL_MAP_WRITE_INVALIDATE_REGION)
        box_copy(mapping->host, mapping->device, mapping->region);
    return CL_SUCCESS;
}

static cl_int run_unmap(struct work *work)
{
    const struct mapping *mapping = &((struct mapper *)work)->mapping;
    if (mapping->host.start != mapping->device.start && mapping->flags != CL_MAP_READ)
        box_copy(mapping->device, mapping->host, mapping->region);
    end_any_map(mapping->device.mem, mapping->device.start);
    return CL_SUCCESS;
}

static struct mapper mapper_of(cl_int (*run)(struct work *), const struct mapping *mapping)
{
    return (struct mapper){
        {.size = sizeof(struct mapper), .run = run, .uses = {mapping->device.mem, mapping->host.mem}}, *mapping};
}

cl_int recorded_enqueue_map(struct queue *queue, cl_command_type type, struct order order, bool blocks,
                            const struct mapping *mapping)
{
    struct mapper mapper = mapper_of(run_map, mapping);
    pattern_touch(mapping->device, mapping->region);
    return command_enqueue(queue, type, order, blocks, &mapper.work);
}

cl_int recorded_enqueue_unmap(struct queue *queue, cl_command_type type, struct order order,
                              const struct mapping *mapping)
{
    struct mapper mapper = mapper_of(run_unmap, mapping);
    return command_enqueue(queue, type, order, false, &mapper.work);
}

static struct span span_of_loan(const struct store *store, const struct mem *mem)
{
    return mem ? span_of_mem(mem) : span_of_store(store);
}

cl_int recorded_lend(struct mem *mem, const void *address, const char *taker)
{
    struct store *store = store_of(mem, address);
    struct piece missing;
    TRY(check_stores());
    if (!store)
        return CL_SUCCESS;
    results_look_at(store);
    bool is_loaded = results_load(store, span_of_loan(store, mem), &missing);
    results_leave(store);
    return is_loaded ? CL_SUCCESS : results_fail_to_give(missing, taker);
}

void recorded_take_back(struct mem *mem, const void *address)
{
    struct store *store = store_of(mem, address);
    if (store)
        make_known(store, span_of_loan(store, mem));
}
