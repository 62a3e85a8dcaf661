/* A build that is made to fail leaves what a failed build does: a status and a log, which error paths ask for. */
#pragma once

#include "tracer/faults/verdict.h"

/* Before a call is refused with that error. */
void builds_note_refusal(struct call *call, struct fault *cause, cl_int error);

/* Answers a question about such a build. Returns false for any other call. */
bool builds_intercept(struct call *call);
