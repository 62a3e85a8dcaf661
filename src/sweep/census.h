/* What the trace of one run says about its end. */
#pragma once

#include "api/api.h"

enum { CENSUS_MISUSES = 32 };

/* An error by the rules of `cltap check`. Those of one rule in one function are of a kind. */
struct census_misuse {
    int rule;
    enum api_function_id function;
    char text[256];
};

struct census {
    bool has_fired;
    char stop_reason[224];         /* why a recording stopped early, or empty */
    uint64_t live[API_TYPE_COUNT]; /* the objects that ended processes have left behind */
    size_t misuse_count;
    struct census_misuse misuses[CENSUS_MISUSES]; /* the first of each kind, but for leaks */
    uint64_t stale_count;                         /* of uses and releases of what had been released */
    char last_stale[200];                         /* the rule and the text of the last of those */
};

/* `rule` is the one whose firing is looked for, or NULL. */
void census_take(struct census *census, const char *trace, const char *rule);

/* Makes `usual` cover that run too. */
void census_merge(struct census *usual, const struct census *census);

/* The first misuse of a kind that `usual` does not have, in words; or NULL. */
const char *census_find_misuse(const struct census *census, const struct census *usual);

/* The objects that `usual` does not have, such as "2 buffers, 1 queue"; to be freed. NULL if there are none. */
char *census_describe_excess(const struct census *census, const struct census *usual);
