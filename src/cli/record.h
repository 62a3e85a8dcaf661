#pragma once

#include "base/settings.h"

/* Records a program as the variables say; `flags` has those of them that came from the command line. Ends as the
 * program did, or returns an exit status if it was not started. */
int record_program(char **argv, const struct settings *flags);
