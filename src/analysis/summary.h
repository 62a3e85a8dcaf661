/* The totals of a trace. */
#pragma once

#include "analysis/histogram.h"
#include "trace/read/reader.h"

#include <jansson.h>
#include <stdio.h>

/* A function, or the launches of a kernel. */
struct summary_row {
    char *name;
    uint64_t count, errors;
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
    GHashTable *functions, *kernels; /* name to struct summary_row */
    GPtrArray *by_layout;            /* the same rows, borrowed */
    GHashTable *errors;              /* a set of struct summary_error */
    GPtrArray *devices;              /* names */
    struct summary_transfers transfers[API_MOVES_COUNT];
};

void summary_init(struct summary *summary);
void summary_finish(struct summary *summary);
void summary_add(struct summary *summary, const struct trace_call *call);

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
