/* What a run found at each check, for a later run to compare with. In a file, as a trace may have any number. */
#pragma once

#include "base/problem.h"

#include <stdbool.h>
#include <stdint.h>

/* All zeros for a check that found what was recorded. */
struct mark {
    uint64_t hash;          /* of the blocks that were not as recorded */
    uint64_t excused_bytes; /* which went uncompared, as nothing or only the host had written them */
};

/* Returns the descriptor of a file without a name, or -1 after a message. */
int marks_open(void);

bool marks_put(int marks, uint64_t check, struct mark mark, struct problem *problem);
struct mark marks_get(int marks, uint64_t check);
