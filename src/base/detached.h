#pragma once

#include <stdbool.h>

/* Starts a thread that nobody joins, and that gets none of the program's signals. */
bool detached_start(void *(*run)(void *data), void *data);
