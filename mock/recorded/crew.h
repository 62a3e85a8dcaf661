/* Shares out work that one core would take too long over. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { CREW_MOST_HANDS = 4 };

/* Calls `job` for each number below `count`, on up to `hands` threads of which the caller's is hand 0. The others take
 * no signals, and end by themselves. Returns whether every call succeeded. */
bool crew_run(size_t count, size_t hands, bool (*job)(void *data, size_t number, size_t hand), void *data);
