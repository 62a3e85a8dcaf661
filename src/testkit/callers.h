/* Where in the program a call comes from. */
#pragma once

#include "icd/control.h"

#include <glib.h>

/* `stacks` is a process's table of them, and the lock is taken to add to it. */
void callers_init(const struct tracer_control *its_tracer, GHashTable *its_stacks, struct lock *its_lock);

/* Call from within the listener, one thread at a time. Adds the caller, or with `is_whole` its stack, to the table, and
 * returns the key; or 0. */
uint64_t callers_note(enum api_function_id function, bool is_whole);
