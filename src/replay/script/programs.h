/* Sources, binaries and builds. */
#pragma once

#include "replay/script/state.h"

/* Changes a call that makes or builds a program to what the replay needs. May find a flaw. */
void programs_adapt(struct script *script, struct step *step);

/* For a note of the kind TRACE_NOTE_BINARY. */
void programs_take_binary(struct script *script, const struct trace_note *note);
