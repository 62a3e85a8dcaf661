/* A call as one line of `cltap dump`. */
#pragma once

#include "analysis/printer.h"

void print_call(struct printer *printer, const struct trace_call *call);

/* The function, its arguments and its result, as in the text form: no number, no times and no line feed. */
void print_bare_call(struct printer *printer, const struct trace_call *call);

/* For device times that come after their call has been printed. */
void print_late_times(struct printer *printer, uint64_t seq, const struct trace_times *times);

void printer_finish(struct printer *printer);
