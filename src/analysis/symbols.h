/* Turns recorded stacks into functions, files and lines, from the program's files as they are now. */
#pragma once

#include "trace/read/call.h"

/* What is not known is NULL or 0. */
struct frame {
    const char *module;
    uint64_t address; /* the return address, as the module's file has it */
    const char *function, *file;
    int line;
};

struct symbols *symbols_new(void);
void symbols_free(struct symbols *symbols);

/* An array of struct frame, innermost first, that lasts as long as `symbols`; or NULL if the call has none. */
const GArray *symbols_of_call(struct symbols *symbols, const struct trace_call *call);

/* The same for one of a process's stacks. */
const GArray *symbols_of_frames(struct symbols *symbols, GBytes *recorded);
