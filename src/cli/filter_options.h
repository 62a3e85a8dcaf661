/* Rows of options for a command whose structure has a `struct filter filter`. */
#pragma once

#include "analysis/filter.h"
#include "cli/command.h"

#define setting_parse_rank filter_parse_rank

/* Those that mean the same in two runs of a program. */
#define STABLE_FILTER_OPTIONS(type)                                                                                    \
    OPTION(type, filter.only, text, "only", "FUNCTIONS", "only these, such as 'clEnqueue*,%memory'"),                  \
        OPTION(type, filter.skip, text, "skip", "FUNCTIONS", "not these"),                                             \
        OPTION(type, filter.rank, rank, "rank", "N", "only this rank's calls"),                                        \
        OPTION(type, filter.kernel, text, "kernel", "NAME", "only calls on kernels of this name or glob")

#define FILTER_OPTIONS(type)                                                                                           \
    STABLE_FILTER_OPTIONS(type), OPTION(type, filter.pid, count, "pid", "PID", "only this process's calls"),           \
        OPTION(type, filter.tid, count, "thread", "TID", "only this thread's calls"),                                  \
        OPTION(type, filter.object, text, "object", "NAME", "only calls that name this object, such as buffer#3"),     \
        OPTION(type, filter.from_ns, duration, "from", "TIME", "only calls that start from then on, such as 1.5s"),    \
        OPTION(type, filter.to_ns, duration, "to", "TIME", "only calls that start by then"),                           \
        OPTION(type, filter.slower_ns, duration, "slower-than", "TIME",                                                \
               "only calls that took this long, on the host or the device"),                                           \
        OPTION(type, filter.failed, flag, "failed", NULL, "only calls and commands that failed or never returned")
