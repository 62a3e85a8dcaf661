/* What the trace of one run says about its end. */
#pragma once

#include "api/api.h"

struct census {
    bool has_fired;
    uint64_t live[API_TYPE_COUNT]; /* the objects that ended processes have left behind */
    uint64_t stale_count;          /* of uses and releases of what had been released */
    char last_stale[200];          /* the rule and the text of the last of those */
};

/* `rule` is the one whose firing is looked for, or NULL. */
void census_take(struct census *census, const char *trace, const char *rule);

/* Those that `usual` does not have, such as "2 buffers, 1 queue"; to be freed. NULL if there are none. */
char *census_describe_excess(const struct census *census, const struct census *usual);
