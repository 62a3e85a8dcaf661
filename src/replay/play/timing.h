/* The device times of a run's launches, beside the recorded ones. */
#pragma once

#include "replay/play/board.h"

struct timing {
    struct board *board;
    GHashTable *rows; /* a kernel's name to its struct kernel_times */
    GQueue pending;
    bool is_gated;
};

/* In place of player_call(). Switches profiling on in new queues, and keeps an event of each launch. */
struct outcome timing_call(struct timing *timing, struct player *player, const struct step *step);

void timing_finish(struct timing *timing);
