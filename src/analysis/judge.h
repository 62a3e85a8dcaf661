/* Feeds a trace to the rules for misuse. */
#pragma once

#include "analysis/rules/findings.h"
#include "trace/read/reader.h"

struct judge_options {
    bool takes_notes;
    bool is_quiet;       /* about processes whose leaks cannot be judged */
    uint32_t exited_pid; /* a process that is known to have come to its end, whatever its file shows; or 0 */
    /* Optional. Is shown each call that is not hidden, in the order of time. */
    void (*observe)(void *data, const struct trace_call *call);
    void *data;
};

/* Reads the whole trace. Returns false, with no findings, if the rules cannot judge it because it was recorded with
 * --only or --skip. */
bool judge_trace(struct trace_reader *reader, const struct judge_options *options, struct findings *findings);
