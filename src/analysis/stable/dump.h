/* `dump --stable`: text that two runs of a program have in common. */
#pragma once

#include "analysis/filter.h"
#include "trace/read/reader.h"

/* If it is the output that failed, the problem is empty and errno is set. */
bool stable_dump(struct trace_reader *reader, const struct filter *filter, int fd, struct problem *problem);
