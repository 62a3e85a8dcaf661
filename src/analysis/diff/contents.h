/* Hashes of what each call of a --data trace gave to the device or got from it. They are made from the notes alone. */
#pragma once

#include "trace/read/call.h"

struct call_content {
    const struct trace_process *process;
    uint64_t subject;
    uint64_t pieces, bytes; /* hashes of the sizes of its notes, and of what they hold */
};

struct contents {
    GArray *calls;
};

void contents_init(struct contents *contents);
void contents_finish(struct contents *contents);

/* Takes any hidden call. */
void contents_add(struct contents *contents, const struct trace_call *call);
void contents_settle(struct contents *contents);

/* NULL if nothing was noted. */
const struct call_content *contents_find(const struct contents *contents, const struct trace_process *process,
                                         uint64_t subject);

/* Commands in flight decide how a transfer is cut into notes. Of two that are cut differently, nothing is known. */
static inline bool contents_differ(const struct call_content *a, const struct call_content *b)
{
    return a && b && a->pieces == b->pieces && a->bytes != b->bytes;
}
