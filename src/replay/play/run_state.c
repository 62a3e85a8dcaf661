#include "replay/play/run_state.h"

#include <inttypes.h>

enum { MOST_FINDINGS = 20 };

bool run_fail(struct run *run, const struct step *step, const struct problem *problem)
{
    if (problem)
        message("cannot replay %s: at call %" PRIu64 ", %s", run->order->survey->title, step->seq, problem->text);
    run->board->verdict = REPLAY_FAILED;
    return false;
}

void run_report(struct run *run, GString *finding)
{
    struct board *board = run->board;
    if (board->tally.differences++ < MOST_FINDINGS)
        g_strlcat(board->findings, finding->str, sizeof board->findings);
    board->verdict = REPLAY_DIFFERS;
    g_string_free(finding, true);
}
