/* Has a child process make a run, since a driver or a kernel may crash or exit, and watches it. */
#pragma once

#include "replay/play/run.h"

/* Shared with children. NULL if there is no memory. */
struct board *attempt_new_board(void);
void attempt_free_board(struct board *board);

/* Clears the board and has it filled in; a crash is among its findings. Makes the order's scratch folder, and removes
 * it. Shows progress if stderr is a terminal. */
void attempt_run(struct run_order order, struct board *board);

/* A new folder under TMPDIR, by its absolute path. NULL if the user has been told why there is none. */
char *attempt_make_scratch(const char *pattern);
