/* Which memory kernels and command buffers can reach, and the steps around their launches. */
#pragma once

#include "replay/script/memories.h"

/* These note what a call that has succeeded gives to a kernel or a command buffer: an argument, or anything else. */
void launches_set_argument(struct script *script, const struct step *step);
void launches_note(struct script *script, const struct step *step, const struct ends *ends);

/* Returns false if the call launches nothing. Else fills in `launch`, and emits what must come first. */
bool launches_begin(struct script *script, const struct step *step, struct launch *launch);

/* After the call; `launch` may be NULL. Emits STEP_RAN for the watched launches that nothing holds back. */
void launches_end(struct script *script, const struct launch *launch);

void launches_finish(struct script *script);
