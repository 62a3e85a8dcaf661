#pragma once

#include "base/settings.h"

/* Whether the program would get a platform without --driver. */
bool record_finds_driver(const char *program);

/* Checks the settings and the program, and sets the variables that have the tracer loaded. Returns an exit status. */
int record_prepare(char **argv, const struct settings *flags);

/* Records a program as the variables say; `flags` has those of them that came from the command line. Ends as the
 * program did, or returns an exit status if it was not started. */
int record_program(char **argv, const struct settings *flags);

struct recorded_run {
    int pid, status; /* as waitpid() gives them */
};

/* The same, but returns 0 when the program has ended. */
int record_run(char **argv, const struct settings *flags, struct recorded_run *ended);
