/* What a command does to memory. That is gathered when it is enqueued, and judged when it has its place in the order.
 */
#pragma once

#include "analysis/rules/state.h"

enum use_kind { USE_HOST, USE_TRANSFER, USE_ARGUMENT, USE_MAP, USE_UNMAP };

/* Whether it depends on what the memory held before. */
enum need { NEED_NOTHING, NEED_PERHAPS, NEED_CONTENT };

struct use {
    enum use_kind kind;
    struct tracked *memory; /* NULL for the host's; borrowed, except in a copy */
    struct touch touch;     /* within the memory's root */
    enum need need;
    bool may_fill;           /* the span counts as written afterwards */
    uint32_t index;          /* of an argument */
    struct interval mapping; /* where it is on the host; of an unmap, only the start */
};

GArray *uses_copy(const GArray *uses);
void uses_free(GArray *copy);

/* Adds those of the call at hand to rules->uses, if it is a transfer, a map or an unmap. */
void uses_add_transfer(struct rules *rules);

void uses_judge(struct rules *rules, const struct task *task, const GArray *uses);
