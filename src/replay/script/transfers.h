/* Commands that use host memory, from their call to the notes on their results. */
#pragma once

#include "replay/script/memories.h"

void transfers_init(struct script *script);
void transfers_finish(struct script *script);

/* Emits a call that makes a command. */
void transfers_emit(struct script *script, struct step *step, const struct ends *ends);

/* Waits for the command whose call started then, if that has not been done. */
void transfers_end(struct script *script, uint64_t start_ns);

/* Forgets what no note can name once the current call has begun. */
void transfers_retire(struct script *script);

/* For the four kinds of note that hold data. */
void transfers_take_data(struct script *script, const struct trace_note *note);
