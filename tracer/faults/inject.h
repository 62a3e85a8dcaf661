/* Where a call meets the rules. */
#pragma once

#include "tracer/call.h"

/* Stands in for every function's hook while there are rules. */
void inject_hook(struct call *call);
