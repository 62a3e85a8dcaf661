/* The ways in which a call can end while rules are in force. */
#pragma once

#include "tracer/faults/verdict.h"

/* Passes the call on, as if there were no rule. */
void outcome_pass(struct call *call);

/* Fails the call in the driver's place. */
void outcome_refuse(struct call *call, const struct fault *cause, cl_int error);

/* For the trace. It must come last. */
void outcome_mark(struct call *call, enum injection_kind kind, const struct fault *cause, cl_int status);

/* The handle at an index of a list among the parameters. Returns false past its end, or if it cannot be read. */
bool outcome_read_list(struct call *call, int param, uint64_t index, uint64_t *handle);
