/* Call stacks, for --stacks. */
#pragma once

#include "tracer/thread.h"

/* Records where the call that comes next on this level was made. */
void stacks_record(struct level *level);
