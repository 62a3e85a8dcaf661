/* What all the streams of a trace share. */
#pragma once

#include "trace/read/layout.h"

struct stream_commons {
    struct layouts layouts;
    GHashTable *stacks; /* a set of GBytes: the ranks of a job have the same ones */
    size_t held_bytes;  /* of chunks */
    uint64_t stream_count;
};

void stream_commons_init(struct stream_commons *commons);
void stream_commons_finish(struct stream_commons *commons);

/* Returns a reference to the one copy of these frames. */
GBytes *stream_commons_stack(struct stream_commons *commons, struct trace_value frames);
