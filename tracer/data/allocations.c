#include "tracer/data/allocations.h"

#include "tracer/data/ranges.h"

#include <stdlib.h>

enum { SMALLEST_PART = 4096, MOST_PARTS = 1 << 16 };

struct allocation {
    struct range range;
    bool is_fine;
    bool is_leaving;   /* the driver may have freed it */
    bool is_removed;   /* it lives on for its claims */
    bool is_unsettled; /* a command has run since the last note of all of it */
    size_t claims;
    uint64_t *hashes; /* of each part, as the trace has it; NULL before the first note */
    struct blob drafts;
};

static struct range *allocations;
static _Atomic size_t fine_count;

static uint64_t bytes_of(const struct allocation *allocation)
{
    return allocation->range.end - allocation->range.start;
}

enum memory_kind allocations_kind_at(uint64_t address)
{
    const struct allocation *allocation = ranges_at(allocations, address);
    return !allocation || allocation->is_leaving ? MEMORY_HOST : allocation->is_fine ? MEMORY_FINE : MEMORY_DEVICE;
}

bool allocations_any_fine(void)
{
    return fine_count > 0;
}

static void free_if_unused(struct allocation *allocation)
{
    if (!allocation->is_removed || allocation->claims > 0)
        return;
    blob_free(&allocation->drafts);
    free(allocation->hashes);
    free(allocation);
}

static void remove_allocation(struct allocation *allocation)
{
    ranges_remove(&allocations, &allocation->range);
    fine_count -= allocation->is_fine;
    allocation->is_removed = allocation->is_leaving = true;
    free_if_unused(allocation);
}

void allocations_add(const struct call *call, uint64_t address, uint64_t bytes, bool is_fine)
{
    for (struct allocation *old = NULL; (old = ranges_next(allocations, address, bytes, NULL));)
        remove_allocation(old);
    struct allocation *allocation = bytes ? data_allocate(call, sizeof *allocation) : NULL;
    if (!allocation)
        return;
    allocation->is_fine = is_fine;
    fine_count += is_fine;
    ranges_add(&allocations, &allocation->range, address, bytes);
}

uint64_t allocations_begin_free(uint64_t address)
{
    struct allocation *allocation = ranges_at(allocations, address);
    if (!allocation || allocation->range.start != address)
        return 0;
    allocation->is_leaving = true;
    return bytes_of(allocation);
}

void allocations_end_free(uint64_t address, bool is_freed)
{
    struct allocation *allocation = ranges_at(allocations, address);
    if (allocation && allocation->is_leaving && is_freed)
        remove_allocation(allocation);
    else if (allocation)
        allocation->is_leaving = false;
}

static size_t claim_count(const struct blob *claims)
{
    return claims->size / sizeof(void *);
}

static struct allocation *claim_at(const struct blob *claims, size_t index)
{
    return word_pointer(word_at(claims->bytes, index));
}

bool claims_find(struct blob *claims, uint64_t address)
{
    bool is_many = address == CLAIM_ALL || address == CLAIM_BUSY;
    bool is_busy = false;
    struct allocation *each = NULL;
    while ((each = ranges_next(allocations, is_many ? 0 : address, is_many ? UINT64_MAX : 1, each))) {
        if (!each->is_fine || each->is_leaving || (address == CLAIM_BUSY && each->claims == 0))
            continue;
        blob_add(claims, &each, sizeof(void *));
        is_busy |= each->claims > 0;
    }
    return is_busy;
}

/* A driver may free what is left when the context goes. */
static bool is_readable(const struct allocation *allocation)
{
    return !allocation->is_leaving && guest_probe(&(uintptr_t){0}, allocation->range.start, 1) == 1;
}

static void draft_bytes(const struct call *call, struct allocation *allocation, enum trace_note_kind kind,
                        uint64_t from, uint64_t to)
{
    struct trace_note note = {.kind = kind, .span = span_linear(allocation->range.start + from, to - from)};
    if (from < to)
        drafts_add_memory(call, &allocation->drafts, note, TRUST_CHANGING);
}

/* Drafts the runs of parts that have changed, or all of them. A part is hashed before it is copied, so that a change
 * in between is found the next time. */
static void draft_changes(const struct call *call, struct allocation *allocation, enum trace_note_kind kind)
{
    uint64_t bytes = bytes_of(allocation);
    uint64_t part_bytes = SMALLEST_PART * (1 + (bytes - 1) / SMALLEST_PART / MOST_PARTS);
    bool wants_all = !allocation->hashes || kind == TRACE_NOTE_SETTLED;
    if (!notes_are_kept(call) || !is_readable(allocation))
        return;
    if (!allocation->hashes && !(allocation->hashes = data_allocate(call, (bytes / part_bytes + 1) * sizeof(uint64_t))))
        return;
    uint64_t run_start = 0;
    for (uint64_t offset = 0, *known = allocation->hashes; offset < bytes; offset += part_bytes, known++) {
        uint64_t hash =
            hash_digest(word_pointer(allocation->range.start + offset), word_min(part_bytes, bytes - offset)).low;
        if (hash == *known && !wants_all) {
            draft_bytes(call, allocation, kind, run_start, offset);
            run_start = offset + part_bytes;
        }
        *known = hash;
    }
    draft_bytes(call, allocation, kind, run_start, bytes);
}

static int compare_claims(const void *a, const void *b)
{
    uint64_t a_serial = ((const struct range *)word_pointer(word_at(a, 0)))->serial;
    uint64_t b_serial = ((const struct range *)word_pointer(word_at(b, 0)))->serial;
    return (a_serial > b_serial) - (a_serial < b_serial);
}

static void sort_and_thin(struct blob *claims)
{
    struct allocation **all = (struct allocation **)claims->bytes;
    size_t kept = 0;
    if (claims->size)
        qsort(all, claim_count(claims), sizeof(void *), compare_claims);
    for (size_t i = 0; i < claim_count(claims); i++)
        if (kept == 0 || all[kept - 1] != all[i])
            all[kept++] = all[i];
    claims->size = kept * sizeof(void *);
}

bool claims_take(const struct call *call, struct blob *claims)
{
    data_check(call, claims);
    sort_and_thin(claims);
    bool is_shared = false;
    for (size_t i = 0; i < claim_count(claims); i++) {
        struct allocation *allocation = claim_at(claims, i);
        bool is_busy = allocation->claims++ > 0;
        draft_changes(call, allocation, is_busy ? TRACE_NOTE_SHARED : TRACE_NOTE_WRITTEN);
        is_shared |= is_busy && allocation->drafts.size > 0;
    }
    return is_shared;
}

void claims_publish(const struct call *call, const struct blob *claims, uint64_t ns)
{
    for (size_t i = 0; i < claim_count(claims); i++)
        drafts_publish(call, &claim_at(claims, i)->drafts, ns);
}

void claims_release(const struct call *call, struct blob *claims, bool has_run, uint64_t ns)
{
    for (size_t i = 0; i < claim_count(claims); i++) {
        struct allocation *allocation = claim_at(claims, i);
        allocation->is_unsettled |= has_run;
        if (--allocation->claims == 0 && allocation->is_unsettled) {
            allocation->is_unsettled = false;
            draft_changes(call, allocation, TRACE_NOTE_SETTLED);
            drafts_publish(call, &allocation->drafts, ns);
        }
        free_if_unused(allocation);
    }
    blob_free(claims);
}

bool claims_overlap(const struct blob *a, const struct blob *b)
{
    for (size_t i = 0; b->size && i < claim_count(a); i++)
        if (bsearch(a->bytes + i * sizeof(void *), b->bytes, claim_count(b), sizeof(void *), compare_claims))
            return true;
    return false;
}

void allocations_forget(void)
{
    allocations = NULL;
    fine_count = 0;
}
