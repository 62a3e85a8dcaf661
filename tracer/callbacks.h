/* Calls from the driver into the program. The driver gets our function and, as its user data, a closure. */
#pragma once

#include "tracer/call.h"

/* Replaces the callback at `param`, and the user data after it, in what the driver is sent. */
void callback_wrap(struct call *call, int param);

/* The driver refused the callback, or has made it. */
void callback_cancel(struct closure *closure);

/* Whether a destructor callback is registered and has not been made. */
bool callback_awaits_destructor(void);

void callback_call(enum api_function_id id, const struct binding *binding, const uint64_t *args);

/* For the generated entry points. The last of `args` is the closure. */
void callback_run(enum api_function_id id, uint64_t *args);
