/* Commands that are accepted and fail later, through their event.
 *
 * Drivers cannot be trusted with an event that really fails: pocl 3.1 then makes no callbacks. So the driver sees a
 * command that succeeds, mostly a marker in place of the program's, and we change what it says about that event. */
#pragma once

#include "tracer/faults/verdict.h"

/* A blocking command gives the error itself. */
void late_fail(struct call *call, struct fault *cause, cl_int error);

/* Carries out a call that waits for a failed event or asks about one. Returns false for any other. */
bool late_intercept(struct call *call);

/* An event's execution status, given that which the driver tells. */
cl_int late_status(cl_event event, cl_int status);
