/* One run of one process's script, in a process of its own. */
#pragma once

#include "replay/play/board.h"

enum run_kind {
    RUN_CHECKED, /* stops at a difference in data that needs a second look, with board->doubt set */
    /* Twice in step, with new memory filled differently: what differs between the two depends on bytes that nobody
     * wrote. Kernels are built so that their parameters' types are known. */
    RUN_SECOND_LOOK,
    /* Once more with the first pattern: what differs from the second look's marks does not come from the pattern. */
    RUN_THIRD_LOOK,
    /* Two like a second look. The first has the recorded sources, and only leaves marks. The second has the user's, and
     * finds what they leave unwritten beyond that. */
    RUN_ORIGINAL,
    RUN_REPLACED,
    RUN_UNCHECKED, /* compares only statuses */
    RUN_AGAINST,
};

struct run_order {
    const struct survey *survey;
    const struct replay_request *request;
    enum run_kind kind;
    struct doubt doubt;  /* for a second look */
    int marks;           /* for that and the three kinds after it */
    uint64_t last_check; /* at which those three stop */
    bool is_repeat;
    const char *scratch; /* an empty folder */
};

static inline bool run_looks_again(enum run_kind kind)
{
    return kind >= RUN_SECOND_LOOK && kind <= RUN_REPLACED;
}

/* Fills in the board. Leaves the drivers as they are, for the process to exit. */
void run_play(const struct run_order *order, struct board *board);
