/* Where in the program a call comes from. */
#pragma once

#include "icd/control.h"

#include <glib.h>

/* Call from within the listener, one thread at a time. Adds the caller, or with `is_whole` its stack, to a process's
 * table of stacks, and returns the key; or 0. */
uint64_t callers_note(GHashTable *stacks, const struct tracer_control *tracer, enum api_function_id function,
                      bool is_whole);
