/* Gathers what `cltap report` shows, in one pass and in bounded memory. */
#pragma once

#include "analysis/rules/findings.h"
#include "analysis/summary.h"
#include "api/function_set.h"
#include "report/breakdown.h"
#include "report/memory_curve.h"
#include "report/programs.h"
#include "report/timeline.h"

/* Times count from the trace's origin. */
struct report_process {
    uint32_t index; /* among the reader's */
    uint64_t start_ns, end_ns, calls;
    uint64_t memory_bytes;
    struct shares host;
    GHashTable *command_buffers; /* handle to that of its queue */
    GHashTable *threads;         /* ID to lane + 1 */
    GHashTable *queues;          /* handle to struct report_queue */
    GHashTable *devices;         /* the object's number to `owner` + 1 */
    uint32_t recent_tid, recent_lane;
    /* Of threads, and of queues. Those that come too late for a lane of their own share one; it is kept plus 1. */
    uint32_t lane_counts[2], shared_lanes[2];
};

struct report {
    const struct trace_reader *reader;
    struct summary summary;
    struct breakdown breakdown;
    struct timeline timeline;
    struct memory_curve memory;
    struct programs programs;
    uint64_t commands, timed_commands;

    GHashTable *processes; /* struct trace_process to struct report_process */
    const struct trace_process *recent_source;
    struct report_process *recent_process;
    uint64_t memory_bytes;
    struct function_set launches, transfers;
    GStringChunk *kernel_names;
};

/* It borrows from the reader, which must outlive it. */
struct report *report_new(const struct trace_reader *reader);
void report_free(struct report *report);

void report_add(struct report *report, const struct trace_call *call);

/* The page's data. `findings` is NULL if the rules could not judge the trace. Nothing can be added afterwards. */
json_t *report_describe(struct report *report, const struct findings *findings);
