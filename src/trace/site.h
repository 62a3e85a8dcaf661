/* A call site: a number for a call stack that is the same in each run of the same files. */
#pragma once

#include "trace/value.h"

/* `frames` is a stack as a trace holds it. Never 0. */
uint64_t site_of_frames(struct trace_value frames);
