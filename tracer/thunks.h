/* The generated entry points. A function has several, so that each driver's copy gets one of its own. */
#pragma once

#include "tracer/call.h"

enum { THUNK_BINDINGS = 8 };

struct thunk {
    call_hook hook;                /* or NULL */
    void *entries[THUNK_BINDINGS]; /* a callback has one */
};

extern const struct thunk thunks[API_FUNCTION_COUNT];

/* Where each entry point leads. Set once, before the entry point is handed out. */
extern struct binding thunk_bindings[API_FUNCTION_COUNT][THUNK_BINDINGS];
