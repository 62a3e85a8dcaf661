/* What a replay must know of the recorded devices, to choose its own. */
#pragma once

#include "tracer/data/notes.h"

/* Writes the facts of the context that the call has made, dated `ns`. Takes the lock. */
void devices_describe(struct call *call, uint64_t ns);

void devices_forget(void);
