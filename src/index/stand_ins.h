/* Sources for the binaries whose own source a trace lacks. */
#pragma once

#include "index/builder.h"
#include "replay/survey.h"

/* Gives each such binary an origin. Its kernels take the arguments that the recorded ones were given, may do anything
 * with them, and are known by the binary's digest; so the very same binary gets its results. Returns false if the trace
 * is refused. */
bool stand_ins_add(struct plan *plan, struct builder *builder);
