/* The tracer: a function from a driver's entry points to ones that record each call and pass it on. */
#pragma once

#include "api/api.h"
#include "base/settings.h"

/* Call once. `settings` must last. No file is made before the first call is recorded, and none with `no_trace`. */
void tracer_init(const struct settings *settings);

/* Returns a function that traces calls to `target`. `next` must last; the tracer puts its own questions
 * about the call's objects to it. */
void *tracer_wrap(enum api_function_id id, void *target, const union api_dispatch *next);

/* Fills `table` with the wrapped entries of `next`. Those that are NULL there are NULL here. */
void tracer_wrap_table(const union api_dispatch *next, union api_dispatch *table);

/* Has the mock's API_TAKE_REASON called after each call that fails. The first one that is given stays. */
typedef size_t (*reason_taker)(char *text, size_t capacity);
void tracer_ask_reasons(reason_taker taker);

/* Has the mock's API_GET_PARAM_INFO asked about kernels, while there is a listener. */
void tracer_ask_params(void *function);

/* Leaves the frames of a module, such as the loader's, out of call stacks. */
void tracer_hide_frames(uintptr_t address_in_module);
