/* What a call does to its process's objects. */
#pragma once

#include "trace/read/call.h"

/* `next_start_ns` is when the next call of any other thread starts, as far as is known. */
void effects_apply(const struct trace_call *call, uint64_t next_start_ns);
