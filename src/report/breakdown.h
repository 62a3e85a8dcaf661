/* Where the time went. Each moment of a process goes to one activity of its host, and to one of each device that it
 * uses, so that the parts of either add up to the time of the process. */
#pragma once

#include "report/stretches.h"

enum { SHARES_RANKS = 3 };

/* Where activities overlap, the one that comes first in enum activity has the moment. Zeros are an empty one. */
struct shares {
    /* Of the union of the stretches of this rank and those before it. */
    uint64_t covered_ns[SHARES_RANKS], until_ns[SHARES_RANKS];
    uint64_t last_start_ns;
};

/* Stretches must come in the order of their starts. */
void shares_add(struct shares *shares, const struct stretch *stretch);

/* `rank` counts from ACTIVITY_BUILDING on a host, and from ACTIVITY_KERNEL on a device. */
static inline uint64_t shares_ns(const struct shares *shares, int rank)
{
    return shares->covered_ns[rank] - (rank ? shares->covered_ns[rank - 1] : 0);
}

/* A device as one process uses it. */
struct device_use {
    char *label;
    uint32_t process;
    struct shares shares;
};

struct breakdown {
    GArray *devices;        /* struct device_use */
    GArray *pending;        /* a heap of the commands that have been enqueued and have not started */
    uint64_t clipped_count; /* commands that came too late to be put in order */
};

void breakdown_init(struct breakdown *breakdown);
void breakdown_finish(struct breakdown *breakdown);

/* Takes the label. Returns the `owner` for the device's commands. */
uint32_t breakdown_add_device(struct breakdown *breakdown, uint32_t process, char *label);

/* Commands come in the order of their calls, and none starts before its call. */
void breakdown_add_command(struct breakdown *breakdown, struct stretch command, uint64_t call_start_ns);

/* After the last command. */
void breakdown_settle(struct breakdown *breakdown);
