/* A call without what varies from run to run, as it stands on a tape. */
#pragma once

#include "trace/value.h"

struct step {
    uint64_t shape; /* the hash of its text, which has no numbers of objects */
    uint32_t kind;  /* the hash of its function, its kernel and what it sets or asks for */
    uint32_t mention_count;
    uint64_t seq;
    uint64_t subject; /* what the notes on its data call it; or 0 */
};

/* After a step come its mentions, and then its text as a value, which may be empty. */
struct mention {
    uint32_t place, number; /* see struct strand_options */
    bool is_first;
};

static inline void step_add(struct blob *to, const struct step *step)
{
    blob_add(to, step, offsetof(struct step, mention_count));
    blob_add_varint(to, step->mention_count);
    blob_add_varint(to, step->seq);
    blob_add_varint(to, step->subject);
}

static inline struct step step_take(struct cursor *from)
{
    struct step step = {0};
    const uint8_t *hashes = cursor_take(from, offsetof(struct step, mention_count));
    if (hashes)
        memcpy(&step, hashes, offsetof(struct step, mention_count));
    step.mention_count = (uint32_t)cursor_varint(from);
    step.seq = cursor_varint(from);
    step.subject = cursor_varint(from);
    return step;
}

static inline void mention_add(struct blob *to, struct mention mention)
{
    blob_add_varint(to, (uint64_t)mention.place << 1 | mention.is_first);
    blob_add_varint(to, mention.number);
}

static inline struct mention mention_take(struct cursor *from)
{
    uint64_t place = cursor_varint(from);
    return (struct mention){(uint32_t)(place >> 1), (uint32_t)cursor_varint(from), place & 1};
}

static inline uint64_t step_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}
