/* The memory that a launch can reach, as a player has it before and after. */
#pragma once

#include "replay/extract/reproducer.h"
#include "replay/play/compare.h"
#include "replay/player.h"

/* Of one root. */
struct part {
    struct entity *root; /* borrowed */
    uint64_t start, end; /* within its storage */
    bool may_change;
    struct number_type type;
    const char *file; /* what it held when it was last read */
};

struct snapshot {
    struct reproducer *reproducer;
    struct player *player;
    GTree *allocations; /* the live ones, by the player's addresses */
    GArray *parts;      /* struct part */
};

/* Finds the parts, and writes their files: those that the launch uses, the allocations among the `named` entities, and
 * those that all these hold pointers to. */
void snapshot_read_inputs(struct snapshot *snapshot, const struct launch *launch, const GPtrArray *named);
void snapshot_read_outputs(struct snapshot *snapshot);

/* These write the statements that put the files into the parts, or that compare the two. */
void snapshot_write_loads(const struct snapshot *snapshot, struct entity *queue);
guint snapshot_write_checks(const struct snapshot *snapshot, struct entity *queue); /* returns how many */
