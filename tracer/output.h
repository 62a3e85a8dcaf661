/* Where a process's trace goes. */
#pragma once

#include "base/settings.h"
#include "trace/writer.h"

bool output_open(struct trace_writer *writer, const struct settings *settings, struct problem *problem);
