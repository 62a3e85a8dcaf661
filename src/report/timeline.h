/* A timeline of bounded size. The longest stretches are kept as they are. The others are merged into blocks, one for
 * each lane, activity and slot of time in which any starts; slots double whenever there are too many blocks. */
#pragma once

#include "report/stretches.h"

#include <jansson.h>

struct timeline {
    GArray *lanes;      /* struct lane */
    GArray *kept;       /* a heap of struct stretch, by length */
    GHashTable *blocks; /* a set of struct block */
    unsigned slot_bits; /* a slot has 2 to the power of this many nanoseconds */
    uint64_t favoured_count;
};

void timeline_init(struct timeline *timeline);
void timeline_finish(struct timeline *timeline);

/* Takes the label. Returns the `owner` for the lane's stretches. */
uint32_t timeline_add_lane(struct timeline *timeline, uint32_t process, bool is_queue, char *label);

void timeline_add(struct timeline *timeline, const struct stretch *stretch);

/* Nothing can be added afterwards. */
json_t *timeline_describe(struct timeline *timeline);
