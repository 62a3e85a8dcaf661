#include "mock/recorded/inputs.h"

#include "mock/recorded/known.h"
#include "mock/recorded/results.h"

#include <stdlib.h>

enum { MOST_NOTES = 16, MOST_KEPT_PARTS = 256, PART_POINTER = PIECE_LOST + 1 };

static size_t count_of(const struct inputs *inputs)
{
    return inputs->views.size / sizeof(struct view);
}

static bool has_failed(const struct inputs *inputs)
{
    return inputs->record.failed || inputs->views.failed || inputs->parts.failed || stores_have_failed;
}

static struct digest digest_of_words(struct digest digest, uint64_t first, uint64_t second)
{
    return hash_digest((uint64_t[]){digest.low, digest.high, first, second}, 4 * sizeof first);
}

void inputs_begin(struct inputs *inputs, const struct launch_record *head)
{
    inputs->serial++;
    inputs->record.size = inputs->views.size = 0;
    inputs->is_tangled = inputs->follows_pointers = inputs->has_lost = false;
    blob_add(&inputs->record, head, sizeof *head);
}

static void add(struct inputs *inputs, struct input input, struct view view)
{
    blob_add(&inputs->record, &input, sizeof input);
    if (!inputs->record.failed)
        blob_add(&inputs->views, &view, sizeof view);
}

void inputs_add_other(struct inputs *inputs, struct input input, unsigned use)
{
    add(inputs, input, (struct view){.use = use});
}

static bool overlap(const struct view *a, const struct view *b)
{
    return a->store == b->store && a->span.address < b->span.address + span_extent(&b->span) &&
           b->span.address < a->span.address + span_extent(&a->span);
}

void inputs_add_memory(struct inputs *inputs, struct view view, uint64_t shape)
{
    struct store *store = view.store;
    size_t index = count_of(inputs);
    for (size_t i = store->ordinal; store->launch == inputs->serial && i < index; i++) {
        struct view *other = inputs_view(inputs, i);
        if (!overlap(other, &view))
            continue;
        shape = hash_bytes((uint64_t[]){i, view.span.address - other->span.address}, 2 * sizeof shape, shape);
        inputs->is_tangled |= (other->use | view.use) & PARAM_WRITES;
    }
    if (store->launch != inputs->serial) {
        results_look_at(store);
        store->launch = inputs->serial;
        store->ordinal = index;
    }
    add(inputs, (struct input){.shape = shape, .size = span_bytes(&view.span)}, view);
}

void inputs_reach(struct inputs *inputs, struct store *store)
{
    struct view whole = {store, span_of_store(store), PARAM_READS | PARAM_WRITES, true};
    inputs->follows_pointers = inputs->is_tangled = true;
    if (store->reached == inputs->serial)
        return;
    store->reached = inputs->serial;
    store->reached_ordinal = count_of(inputs);
    inputs_add_memory(inputs, whole, 0);
}

static void add_part(struct inputs *inputs, struct part part)
{
    struct part *last = inputs->parts.size ? (struct part *)(inputs->parts.bytes + inputs->parts.size) - 1 : NULL;
    bool continues = last && last->kind == part.kind &&
                     (part.kind == PIECE_NEW ||
                      (part.kind == PIECE_RESULT && digest_equals(last->source.symbol, part.source.symbol) &&
                       last->source.offset + last->size == part.source.offset));
    if (continues)
        last->size += part.size;
    else
        blob_add(&inputs->parts, &part, sizeof part);
}

/* Addresses differ from run to run, so a word that points into an SVM allocation counts as a place in an input. */
static void add_known(struct inputs *inputs, const uint8_t *bytes, size_t size, size_t first_word)
{
    size_t done = 0;
    for (size_t at = first_word; store_svm_high && at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        uint64_t word = word_at(bytes + at, 0);
        struct store *target = word >= store_svm_low && word <= store_svm_high ? store_find_svm(word, true) : NULL;
        if (!target)
            continue;
        inputs_reach(inputs, target);
        add_part(inputs, (struct part){PIECE_KNOWN, at - done, {known_digest(bytes + done, at - done), 0}});
        add_part(inputs,
                 (struct part){PART_POINTER, sizeof word, {{target->reached_ordinal, 0}, word - target->start}});
        done = at + sizeof word;
    }
    add_part(inputs, (struct part){PIECE_KNOWN, size - done, {known_digest(bytes + done, size - done), 0}});
}

static struct digest take_parts(struct inputs *inputs)
{
    size_t size = inputs->parts.size;
    inputs->parts.size = 0;
    return hash_digest(inputs->parts.bytes, size);
}

void inputs_describe_value(struct inputs *inputs, size_t index, const uint8_t *bytes)
{
    if (has_failed(inputs))
        return;
    add_known(inputs, bytes, inputs_record(inputs)->inputs[index].size, 0);
    struct input *input = &inputs_record(inputs)->inputs[index];
    input->content = take_parts(inputs);
    memcpy(&input->whole, bytes, word_min(input->size, sizeof input->whole));
}

static void add_known_piece(struct inputs *inputs, const struct view *view, struct piece piece)
{
    const struct note *copied = &view->store->copied;
    bool may_hold_pointers = view->may_hold_pointers && store_svm_high;
    if (!may_hold_pointers && store_keeps_notes(view->store) && copied->span.address == piece.start &&
        span_bytes(&copied->span) == piece_size(piece))
        add_part(inputs, (struct part){PIECE_KNOWN, piece_size(piece), {copied->content, 0}});
    else
        add_known(inputs, word_pointer(piece.start), piece_size(piece),
                  may_hold_pointers ? -piece.start & 7 : piece_size(piece));
}

struct digest inputs_describe_as_known(struct inputs *inputs, size_t index)
{
    struct view view = *inputs_view(inputs, index);
    for (struct walk walk = {.store = &(struct store){0}, .span = view.span}; walk_next(&walk);)
        add_known_piece(inputs, &view, walk.piece);
    return take_parts(inputs);
}

static int compare_in_group(const void *a, const void *b)
{
    uint64_t a_ordinal = (*(const struct store *const *)a)->group_ordinal;
    uint64_t b_ordinal = (*(const struct store *const *)b)->group_ordinal;
    return (a_ordinal > b_ordinal) - (a_ordinal < b_ordinal);
}

/* A result may hold pointers to all that its launch reached through pointers. */
static void reach_group(struct inputs *inputs, uint64_t group)
{
    struct blob list = {0};
    store_list_svm(&list);
    struct store **stores = (struct store **)list.bytes;
    if (stores)
        qsort(stores, list.size / sizeof(void *), sizeof(void *), compare_in_group);
    for (size_t i = 0; stores && i < list.size / sizeof(void *); i++) {
        if (stores[i]->group == group) {
            stores[i]->group_reached = inputs->serial;
            inputs_reach(inputs, stores[i]);
        }
    }
    blob_free(&list);
}

static struct note describe_memory(struct inputs *inputs, struct view view)
{
    struct store *store = view.store;
    if (store->group && store->group_reached != inputs->serial)
        reach_group(inputs, store->group);
    const struct note *notes = (const struct note *)store->notes.bytes;
    for (size_t i = 0; i < store->notes.size / sizeof *notes; i++)
        if (memcmp(&notes[i].span, &view.span, sizeof view.span) == 0)
            return notes[i];
    bool has_result = false;
    for (struct walk walk = {.store = store, .span = view.span}; walk_next(&walk);) {
        struct piece piece = walk.piece;
        has_result |= piece.kind == PIECE_RESULT;
        inputs->has_lost |= piece.kind == PIECE_LOST;
        if (piece.kind == PIECE_KNOWN)
            add_known_piece(inputs, &view, piece);
        else
            add_part(inputs, (struct part){piece.kind, piece_size(piece),
                                           piece.kind == PIECE_RESULT ? piece.source : (struct source){{0}, 0}});
    }
    const struct part *first = (const struct part *)inputs->parts.bytes;
    struct note note = {.span = view.span};
    if (inputs->parts.size == sizeof *first && first->kind == PIECE_RESULT)
        note.whole = first->source;
    size_t count = inputs->parts.size / sizeof *first;
    note.content = take_parts(inputs);
    if (results_lessons && has_result && count > 1 && count <= MOST_KEPT_PARTS)
        results_lessons->mixture(note.content, first, count);
    if (store->notes.size == MOST_NOTES * sizeof note)
        store->notes.size = 0;
    if (store_keeps_notes(store) && !inputs->follows_pointers && !inputs->has_lost)
        blob_add(&store->notes, &note, sizeof note);
    return note;
}

/* Of the whole launch, or only of what decides where it stores. */
static struct digest summarize(struct inputs *inputs, bool is_whole)
{
    const struct launch_record *record = inputs_record(inputs);
    blob_add(&inputs->parts, &record->code,
             offsetof(struct launch_record, number) - offsetof(struct launch_record, code));
    for (size_t i = 0; i < record->input_count; i++) {
        const struct view *view = inputs_view(inputs, i);
        bool counts = is_whole || (view->use & PARAM_STEERS && !view_is_output(view));
        blob_add(&inputs->parts, &record->inputs[i],
                 counts ? offsetof(struct input, whole) : offsetof(struct input, content));
    }
    return take_parts(inputs);
}

/* An output's earlier content shows only where the launch does not store. If that content is the work of a launch
 * which stored in just the same places, none of that work shows, and only what lay under it counts. So a loop that
 * uses one buffer for its results still matches with some of its rounds left out, or repeated. */
static void uncover(struct inputs *inputs)
{
    struct launch_record *record = inputs_record(inputs);
    inputs->footprint = summarize(inputs, false);
    for (size_t i = 0; i < record->input_count && !inputs->is_tangled; i++) {
        const struct store *store = inputs_view(inputs, i)->store;
        struct input *input = &record->inputs[i];
        if (view_is_output(inputs_view(inputs, i)) && input->whole.offset == 0 &&
            digest_equals(input->whole.symbol, store->cover_symbol) &&
            digest_equals(digest_of_words(inputs->footprint, i, 0), store->cover_footprint))
            input->content = store->cover_under;
    }
}

bool inputs_finish(struct inputs *inputs)
{
    for (size_t i = 0; i < count_of(inputs) && !has_failed(inputs); i++) {
        struct view view = *inputs_view(inputs, i);
        if (!view.store || !(view.use & (PARAM_READS | PARAM_WRITES)))
            continue;
        struct note note = describe_memory(inputs, view);
        inputs_record(inputs)->inputs[i].content = note.content;
        inputs_record(inputs)->inputs[i].whole = note.whole;
    }
    if (has_failed(inputs))
        return false;
    inputs_record(inputs)->input_count = count_of(inputs);
    uncover(inputs);
    inputs_record(inputs)->key = summarize(inputs, true);
    return !has_failed(inputs);
}

void inputs_adopt(struct inputs *inputs, const struct launch_record *record)
{
    memcpy(inputs->record.bytes, record, launch_record_size(record));
    inputs->footprint = summarize(inputs, false);
}

static void write_result(struct view view, struct piece model)
{
    for (struct walk walk = {.store = &(struct store){0}, .span = view.span}; walk_next(&walk);) {
        model.start = walk.piece.start;
        model.end = walk.piece.end;
        model.source.offset = walk.offset;
        store_set(view.store, model);
    }
}

void inputs_leave(struct inputs *inputs, enum piece_kind kind, size_t row)
{
    const struct launch_record *record = inputs_record(inputs);
    for (size_t i = 0; i < record->input_count; i++) {
        const struct view *view = inputs_view(inputs, i);
        struct store *store = view->store;
        struct digest symbol = digest_of_words(record->key, i, 0);
        if (store && store->is_svm && digest_equals(store->name, (struct digest){0}))
            store->name = symbol;
        if (!store || !(view->use & PARAM_WRITES))
            continue;
        write_result(*view, (struct piece){.kind = kind, .source = {symbol, 0}, .launch = row});
        store->cover_symbol = symbol;
        store->cover_footprint = inputs->is_tangled ? symbol : digest_of_words(inputs->footprint, i, 0);
        store->cover_under = record->inputs[i].content;
        store->group = inputs->follows_pointers ? inputs->serial : store->group;
        store->group_ordinal = inputs->follows_pointers ? i : store->group_ordinal;
    }
    for (size_t i = 0; i < record->input_count; i++)
        if (inputs_view(inputs, i)->store && inputs_view(inputs, i)->store->ordinal == i)
            results_leave(inputs_view(inputs, i)->store);
}
