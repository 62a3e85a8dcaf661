/* Two drivers in step. */
#pragma once

#include "replay/play/board.h"

/* For STEP_RAN: compares what the launch may have written, and appends the first difference to `finding`. Then the
 * second player goes on from the first one's output, so that each launch answers only for itself. Returns false if the
 * memory could not be read. */
bool against_compare(struct player players[2], const struct step *step, const struct tolerance *tolerance,
                     struct tally *tally, GString *finding, struct problem *problem);
