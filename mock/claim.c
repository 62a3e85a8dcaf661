#include "mock/claim.h"

#include <search.h>
#include <stdlib.h>

struct run {
    const uint8_t *start, *end;
};

/* Row by row, since the maps of an image may interleave. */
struct claim {
    void **tree;
    size_t count; /* of the runs that are in it */
    struct run runs[];
};

/* None in a tree overlap, so a search ends at one that overlaps the key, if any does. */
static int compare_runs(const void *first, const void *second)
{
    const struct run *a = first;
    const struct run *b = second;
    return (a->start >= b->end) - (b->start >= a->end);
}

static cl_int add_run(struct claim *claim, const uint8_t *start, size_t bytes)
{
    struct run *run = &claim->runs[claim->count];
    *run = (struct run){start, start + bytes};
    struct run **found = tsearch(run, claim->tree, compare_runs);
    if (!found)
        return reject_memory();
    if (*found != run)
        return reject(CL_INVALID_OPERATION, "the region overlaps one that is already mapped for writing");
    claim->count++;
    return CL_SUCCESS;
}

cl_int claim_new(struct box box, const size_t region[3], struct claim **claim)
{
    bool has_gaps = box_extent(box, region) != region[0] * region[1] * region[2];
    size_t count = has_gaps ? region[1] * region[2] : 1;
    size_t run_bytes = has_gaps ? region[0] : box_extent(box, region);
    struct claim *made = malloc(sizeof *made + count * sizeof *made->runs);
    if (!made)
        return reject_memory();
    *made = (struct claim){&mem_root(box.mem)->claims, 0};
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < count && status == CL_SUCCESS; i++)
        status = add_run(made, box_row(box, i % region[1], i / region[1]), run_bytes);
    if (status == CL_SUCCESS)
        *claim = made;
    else
        claim_free(made);
    return status;
}

void claim_free(struct claim *claim)
{
    for (size_t i = 0; claim && i < claim->count; i++)
        tdelete(&claim->runs[i], claim->tree, compare_runs);
    free(claim);
}
