/* The totals of a trace. */
#pragma once

#include "analysis/histogram.h"
#include "api/function_set.h"
#include "trace/read/reader.h"

#include <jansson.h>
#include <stdio.h>

/* What the host's time in calls went to. */
enum summary_part { SUMMARY_WAITING, SUMMARY_BUILDING, SUMMARY_CALLING, SUMMARY_CALLBACKS, SUMMARY_PARTS };

/* A function, or the launches of a kernel. */
struct summary_row {
    char *name;
    uint64_t count, errors;
    enum summary_part part; /* of a function, where its calls count unless they are blocking commands */
    struct histogram host, device;
};

struct summary_transfers {
    uint64_t count, bytes;
    uint64_t timed_bytes, timed_ns; /* on the device; failing that, of blocking calls on the host */
};

struct summary_error {
    const char *function;
    cl_int status;
    bool is_on_device;
    uint64_t count, first_seq;
};

struct summary {
    uint64_t calls, unfinished, last_ns;
    uint64_t from_ns;                /* how much of the trace's start is left out */
    GHashTable *functions, *kernels; /* name to struct summary_row */
    GPtrArray *by_layout;            /* the same rows, borrowed */
    GHashTable *launched;            /* names of kernels, of skipped launches */
    GHashTable *errors;              /* a set of struct summary_error */
    GPtrArray *devices;              /* names */
    struct summary_transfers transfers[API_MOVES_COUNT];
    struct function_set on_programs;
    uint64_t blocking_ns;     /* in commands that block */
    uint64_t device_end_ns;   /* of the commands so far */
    uint64_t first_launch_ns; /* for which each kernel's first launch was submitted, with nothing before it to run */
};

void summary_init(struct summary *summary);
void summary_finish(struct summary *summary);
void summary_add(struct summary *summary, const struct trace_call *call);

enum summary_part summary_part_of(const struct summary *summary, const struct api_function *function);

/* For a call that does not count. It may name a device, or be a kernel's first launch. */
void summary_skip(struct summary *summary, const struct trace_call *call);

/* Summed over threads. */
void summary_host_times(const struct summary *summary, uint64_t parts_ns[SUMMARY_PARTS]);

/* What summary_print_json() prints. */
json_t *summary_describe(const struct summary *summary, const struct trace_reader *reader);

/* These return false if the output failed. */
bool summary_print_json(const struct summary *summary, const struct trace_reader *reader, FILE *out);
bool summary_print_text(const struct summary *summary, const struct trace_reader *reader, FILE *out);

/* For those two. The lists are to be freed, and borrow their items. */
GList *summary_sorted_functions(const struct summary *summary);
GList *summary_sorted_kernels(const struct summary *summary);
GList *summary_sorted_errors(const struct summary *summary);
const char *summary_transfer_name(enum api_moves moves);
char *summary_status_name(cl_int status);
char *summary_command_line(const struct trace_header *header);
/* By rank, then by start. The array borrows them. */
GPtrArray *summary_sorted_processes(const struct trace_reader *reader);
/* "process 12", or "process 12 (rank 3 on node1)". It needs no escaping. */
char *summary_process_name(const struct trace_file *file);
uint64_t summary_span_ns(const struct summary *summary, const struct trace_reader *reader);
