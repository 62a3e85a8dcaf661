/* Devices that are lost from some point on. */
#pragma once

#include "tracer/faults/verdict.h"

/* Loses the devices that the call concerns, or all if it concerns none, and fails the call. */
void loss_begin(struct call *call, struct fault *cause);

/* Carries out a call that needs a lost device, or asks whether it is available. Returns false for any other. */
bool loss_intercept(struct call *call);
