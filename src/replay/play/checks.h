/* What each kind of run makes of the data that a program read. Both return whether the run goes on. */
#pragma once

#include "replay/play/run_state.h"

/* With `is_equal`, its hashes have been found to be the recorded ones. */
bool checks_take(struct run *run, const struct step *step, bool is_equal);

/* Sets *was_misled if an upload since has sent other bytes than the recorded ones, which are in place now. */
bool checks_end_pending(struct run *run, bool *was_misled);
