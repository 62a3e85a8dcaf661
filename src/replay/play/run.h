/* One run of one process's script, in a process of its own. */
#pragma once

#include "replay/play/board.h"

enum run_kind {
    RUN_CHECKED, /* stops at a difference in data that needs a second look, with board->doubt set */
    /* Twice in step, with new memory filled differently: what differs between the two depends on bytes that nobody
     * wrote. Kernels are built so that their parameters' types are known. */
    RUN_SECOND_LOOK,
    RUN_UNCHECKED, /* compares only statuses */
    RUN_AGAINST,
};

struct run_order {
    const struct survey *survey;
    const struct replay_request *request;
    enum run_kind kind;
    struct doubt doubt; /* for a second look */
    bool is_repeat;
    const char *scratch; /* an empty folder */
};

/* Fills in the board. Leaves the drivers as they are, for the process to exit. */
void run_play(const struct run_order *order, struct board *board);
