/* Functions chosen by name, glob or group: "clFinish,clEnqueue*,%memory". */
#pragma once

#include "api/api.h"
#include "base/problem.h"

struct function_set {
    bool has[API_FUNCTION_COUNT];
    bool has_unknown; /* functions that only a later cltap describes */
};

/* The functions that match `only` and not `skip`; either may be NULL. Letter case does not matter.
 * A pattern that matches nothing is a problem. */
bool function_set_choose(struct function_set *set, const char *only, const char *skip, struct problem *problem);
