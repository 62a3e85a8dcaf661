/* A trace in the formats of other programs. docs/export.md describes them. */
#pragma once

#include "analysis/filter.h"
#include "trace/read/reader.h"

/* These return false, and set errno, if the output failed. */
bool export_chrome(struct trace_reader *reader, const struct filter *filter, int fd);
bool export_csv(struct trace_reader *reader, const struct filter *filter, int fd);
