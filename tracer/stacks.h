/* Call stacks, for --stacks. */
#pragma once

#include "tracer/thread.h"

/* Where the call in flight was made, as trace/site.h numbers it. */
uint64_t stacks_find_site(void);

/* Records where the call that comes next on this level was made. */
void stacks_record(struct level *level);

/* Whether the code is that of a module which tracer_hide_frames() was given. */
bool stacks_is_hidden(uintptr_t address);

void stacks_add_frame(struct blob *to, uintptr_t address);
