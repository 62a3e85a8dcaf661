/* Aligns two strands in linear time and constant memory, and adds their differences to the diff. */
#pragma once

#include "analysis/diff/bindings.h"
#include "analysis/diff/diff.h"

struct aligner {
    struct diff *diff;
    const struct trace_process *processes[2]; /* whose strands are compared next */
    struct bindings bindings;
    struct run *runs[2]; /* hash tables, valid within one search */
    uint32_t search;
};

void aligner_init(struct aligner *aligner, struct diff *diff);
void aligner_finish(struct aligner *aligner);

/* Either may be NULL. */
void aligner_compare(struct aligner *aligner, const struct strand *a, const struct strand *b);
