#include "tracer/data/results.h"

#include "tracer/data/ranges.h"

#include <stdlib.h>

/* Commands with equal spans share one, so that a long chain through one staging area costs no more than one read. */
struct target {
    struct range range;
    struct span span;
    size_t commands;
    uint64_t losses;
};

struct run {
    uint64_t start, end;
};

static struct range *targets;

static struct target *find_or_add(const struct call *call, const struct span *span)
{
    struct target *target = NULL;
    while ((target = ranges_next(targets, span->address, 1, target)))
        if (memcmp(&target->span, span, sizeof *span) == 0)
            return target;
    target = data_allocate(call, sizeof *target);
    if (target) {
        target->span = *span;
        ranges_add(&targets, &target->range, span->address, span_extent(span));
    }
    return target;
}

void result_expect(const struct call *call, struct result *result, const struct span *span, bool is_wanted)
{
    struct target *target = find_or_add(call, span);
    if (!target)
        return;
    target->commands++;
    *result = (struct result){*span, target, target->losses, is_wanted};
}

void result_arrive(struct result *result, bool has_succeeded)
{
    struct target *target = result->target;
    if (!target)
        return;
    result->target = NULL;
    result->is_wanted &= has_succeeded && result->losses == target->losses;
    if (--target->commands == 0) {
        ranges_remove(&targets, &target->range);
        free(target);
    }
}

void result_publish(const struct call *call, const struct result *result, uint64_t subject, enum trust trust,
                    uint64_t ns)
{
    if (!result->is_wanted)
        return;
    struct blob drafts = {0};
    results_draft_around(call, &drafts,
                         (struct trace_note){.kind = TRACE_NOTE_READ, .subject = subject, .span = result->span}, trust);
    drafts_publish(call, &drafts, ns);
}

void results_lose(uint64_t address, uint64_t bytes)
{
    for (struct target *target = NULL; (target = ranges_next(targets, address, bytes, target));)
        target->losses++;
}

/* The bytes up to the next gap. Moves `offset` past them. */
static struct run take_run(const struct span *span, uint64_t *offset)
{
    uint64_t start = span_address(span, *offset);
    size_t bytes = span_run_bytes(span, *offset, span_bytes(span) - *offset);
    *offset += bytes;
    return (struct run){start, start + bytes};
}

static int compare_runs(const void *a, const void *b)
{
    return (word_at(a, 0) > word_at(b, 0)) - (word_at(a, 0) < word_at(b, 0));
}

/* The runs of the targets within the span's extent, by their start. */
static void find_holes(const struct span *span, struct blob *holes)
{
    uint64_t extent = span_extent(span);
    for (struct target *target = NULL; (target = ranges_next(targets, span->address, extent, target));) {
        for (uint64_t offset = 0; offset < span_bytes(&target->span);) {
            struct run run = take_run(&target->span, &offset);
            if (run.end > span->address && run.start < span->address + extent)
                blob_add(holes, &run, sizeof run);
        }
    }
    if (holes->size)
        qsort(holes->bytes, holes->size / sizeof(struct run), sizeof(struct run), compare_runs);
}

/* Appends what the holes leave of the span's runs, and returns how many bytes that is. */
static uint64_t find_pieces(const struct span *span, const struct blob *holes, struct blob *pieces)
{
    const struct run *hole = (const struct run *)holes->bytes;
    const struct run *last = hole + holes->size / sizeof *hole;
    uint64_t bytes = 0;
    for (uint64_t offset = 0; offset < span_bytes(span);) {
        for (struct run run = take_run(span, &offset); run.start < run.end;) {
            while (hole < last && hole->end <= run.start)
                hole++;
            bool is_cut = hole < last && hole->start < run.end;
            struct run piece = {run.start, is_cut ? hole->start : run.end};
            if (piece.start < piece.end) {
                blob_add(pieces, &piece, sizeof piece);
                bytes += piece.end - piece.start;
            }
            run.start = is_cut ? hole->end : run.end;
        }
    }
    return bytes;
}

void results_draft_around(const struct call *call, struct blob *drafts, struct trace_note note, enum trust trust)
{
    struct blob holes = {0};
    struct blob pieces = {0};
    find_holes(&note.span, &holes);
    if (!holes.size || find_pieces(&note.span, &holes, &pieces) == span_bytes(&note.span)) {
        drafts_add_memory(call, drafts, note, trust);
    } else {
        for (size_t i = 0; i < pieces.size / sizeof(struct run); i++) {
            struct run piece = ((const struct run *)pieces.bytes)[i];
            note.span = span_linear(piece.start, piece.end - piece.start);
            drafts_add_memory(call, drafts, note, trust);
        }
    }
    data_check(call, &holes);
    data_check(call, &pieces);
    blob_free(&holes);
    blob_free(&pieces);
}

void results_forget(void)
{
    targets = NULL;
}
