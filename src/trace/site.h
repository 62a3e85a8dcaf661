/* A call site: a number for a call stack that is the same in each run of the same files. */
#pragma once

#include "trace/value.h"

struct site_frame {
    struct trace_value path, build_id;
    uint64_t address;
};

/* Reads the next frame of a stack as a trace holds it. */
static inline struct site_frame site_frame_take(struct cursor *frames)
{
    struct site_frame frame;
    frame.path = trace_value_take(frames);
    frame.build_id = trace_value_take(frames);
    frame.address = cursor_varint(frames);
    return frame;
}

/* Never 0. */
uint64_t site_of_frames(struct trace_value frames);
