/* Call stacks, for --stacks. */
#pragma once

#include "tracer/thread.h"

/* Where the call in flight was made, as trace/site.h numbers it. */
uint64_t stacks_find_site(void);

/* Records where the call that comes next on this level was made. */
void stacks_record(struct level *level);
