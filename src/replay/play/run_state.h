/* What a run keeps from step to step. */
#pragma once

#include "replay/play/pending_check.h"
#include "replay/play/run.h"
#include "replay/play/timing.h"

struct run {
    const struct run_order *order;
    const struct replay_request *request;
    struct board *board;
    struct casting castings[REPLAY_PLAYERS];
    struct player players[REPLAY_PLAYERS];
    size_t player_count;
    struct timing timing;
    struct pending_check pending;
    uint64_t taken_bytes; /* as of the last check */
    bool is_timed, has_filled;
};

/* Returns false. Without a problem, the cause has been told already. */
bool run_fail(struct run *run, const struct step *step, const struct problem *problem);

/* Frees the text. */
void run_report(struct run *run, GString *finding);
