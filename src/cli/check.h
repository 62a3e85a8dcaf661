/* The findings of `cltap check`, for a command that reads the trace for another purpose too. */
#pragma once

#include "analysis/rules/findings.h"
#include "trace/read/reader.h"

typedef void (*call_observer)(void *data, const struct trace_call *call);

/* Reads the whole trace, and shows each call that is not hidden to `observe`. Returns false, with no findings, if the
 * rules cannot judge it because it was recorded with --only or --skip. */
bool check_while_reading(struct trace_reader *reader, call_observer observe, void *data, struct findings *findings);
