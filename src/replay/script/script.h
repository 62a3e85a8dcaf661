/* Turns the calls of one process into steps.
 *
 * Calls are taken in the order in which they started. A call that waits while a user event is unset may need another
 * thread's help, so it is split: its command is enqueued when it started, and awaited when it returned. What the
 * program learned by polling or from a callback becomes a wait. Equal options give equal steps. */
#pragma once

#include "replay/step.h"
#include "replay/survey.h"

enum script_end {
    SCRIPT_DONE,
    SCRIPT_STOPPED, /* by the taker */
    SCRIPT_REFUSED, /* and the user has been told why */
};

struct script_totals {
    uint64_t unsafe_calls; /* which failed when recorded, and whose arguments are not fit for a driver */
};

enum script_end script_run(const struct survey *survey, const struct script_options *options, step_taker take,
                           void *data, struct script_totals *totals);

/* The same for a first reading, which fills in the survey. The steps have no host memory. */
enum script_end script_survey(struct survey *survey, const struct script_options *options, step_taker take, void *data);
