/* Shares out work that one core would take too long over. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { CREW_MOST_HANDS = 4 };

/* Calls `job` for each number below `count`, on up to `hands` threads. They take no signals, and end by themselves.
 * NULL if there is no memory. */
struct crew *crew_start(size_t count, size_t hands, bool (*job)(void *data, size_t number, size_t hand), void *data);

/* The caller joins in as hand 0. Returns whether every call succeeded. */
bool crew_finish(struct crew *crew);

static inline bool crew_run(size_t count, size_t hands, bool (*job)(void *data, size_t number, size_t hand), void *data)
{
    struct crew *crew = crew_start(count, hands, job, data);
    return crew && crew_finish(crew);
}
