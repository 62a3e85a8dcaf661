#pragma once

#include <stdbool.h>

/* Starts a thread that nobody joins, and that gets none of the program's signals. Its own faults it has in the usual
 * way. */
bool detached_start(void *(*run)(void *data), void *data);
