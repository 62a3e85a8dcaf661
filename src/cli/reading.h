/* What the commands that read a trace share. */
#pragma once

#include "trace/read/reader.h"

/* Says why if it cannot. Call reading_finish() either way. */
bool reading_init(struct trace_reader *reader, const char *path);

/* Returns the exit status: `status`, unless part of the trace could not be read. */
int reading_finish(struct trace_reader *reader, int status);
