/* The comparison of two traces. Arrays of two hold what belongs to the first trace and to the second. */
#pragma once

#include "analysis/diff/contents.h"
#include "analysis/diff/timings.h"
#include "analysis/stable/strands.h"
#include "trace/read/reader.h"

enum difference_kind { DIFFERENCE_CHANGED, DIFFERENCE_REMOVED, DIFFERENCE_ADDED, DIFFERENCE_DATA, DIFFERENCE_KINDS };

struct difference {
    enum difference_kind kind;
    uint64_t seq[2];        /* 0 for the trace that lacks the call */
    uint64_t position;      /* the number of a call that it lies at or after */
    uint64_t other_objects; /* a bit for each of the first 64 mentions that is of another object */
};

struct diff_options {
    struct filter filter;
    uint64_t limit; /* of the differences that are kept */
    bool is_json, ignores_threads, ignores_data;
};

struct diff_side {
    struct trace_reader reader;
    struct strands strands;
    struct contents contents;
    struct timings timings;
    uint64_t calls, calls_of[API_FUNCTION_COUNT];
    GPtrArray *unpaired; /* struct trace_process */
};

struct diff {
    const struct diff_options *options;
    struct diff_side sides[2];
    uint64_t counts[DIFFERENCE_KINDS];
    GArray *differences; /* the earliest */
    uint64_t cutoff;     /* later positions are not kept */
};

/* The readers must be open. They are read to their ends. Call diff_finish() whatever this returns. */
bool diff_run(struct diff *diff, struct problem *problem);
void diff_finish(struct diff *diff);

void diff_add(struct diff *diff, struct difference difference);
uint64_t diff_total(const struct diff *diff);

/* Reads the traces again for the calls that differ. Sets errno if the output failed. */
bool diff_print(struct diff *diff, bool has_color, int fd);
