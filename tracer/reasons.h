/* Why the mock rejected a call, in its own words. */
#pragma once

#include "tracer/thread.h"

/* After a failed call to `target`, before anything else is asked of the driver. Leaves the reason, or none, in the
 * level; with a NULL level it is only taken from the mock, so that no later call gets it. */
void reasons_fetch(struct level *level, const struct api_function *function, const void *target, const uint64_t *args)
    __attribute__((cold));
