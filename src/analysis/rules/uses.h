/* What a command does to memory. That is gathered when it is enqueued, and judged when it has its place in the order.
 */
#pragma once

#include "analysis/rules/state.h"

enum use_kind { USE_HOST, USE_TRANSFER, USE_ARGUMENT, USE_MAP, USE_UNMAP };

/* Whether it depends on what the memory held before. */
enum need { NEED_NOTHING, NEED_PERHAPS, NEED_CONTENT };

struct use {
    struct tracked *memory; /* NULL for the host's; borrowed */
    struct touch touch;     /* within the memory's root */
    enum use_kind kind;
    enum need need;
    bool is_exact;                 /* of an argument: the source shows which bytes it touches */
    bool may_fill;                 /* the span counts as written afterwards */
    uint32_t index;                /* of an argument */
    uint64_t host_start, host_end; /* of a mapping; of an unmap, only the first */
};

/* A use while its task is parked, which programs do with commands by the million. */
struct packed_use {
    struct tracked *memory; /* a reference */
    struct use *whole;      /* NULL if the rest tells it all, as it mostly does */
    uint64_t address, bytes, signature;
    uint32_t index;
    unsigned effect : 2, kind : 3, need : 2, is_whole : 1, is_exact : 1, may_fill : 1;
};

void uses_pack(struct packed_use *packed, const struct use *use);
void uses_unpack(struct use *use, const struct packed_use *packed);
void uses_drop(struct packed_use *packed);

void uses_grow(struct rules *rules);

/* Room for one more in rules->uses. */
static inline struct use *uses_add(struct rules *rules)
{
    if (UNLIKELY(rules->use_count == rules->use_capacity))
        uses_grow(rules);
    return &rules->uses[rules->use_count++];
}

/* Adds those of the call at hand to rules->uses, if it is a transfer, a map or an unmap. */
void uses_add_transfer(struct rules *rules);

void uses_judge(struct rules *rules, const struct task *task, const struct use *uses, size_t count);
