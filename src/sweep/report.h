/* What a sweep has found, for people or as JSON. */
#pragma once

#include "sweep/sites.h"

/* The command that repeats a run is `before`, the rule, and `after`. Both are quoted for a shell already. */
struct repetition {
    const char *before, *after;
};

/* The findings, and how many sites had each outcome. */
void report_text(const GArray *sites, const struct repetition *repetition);

/* An object for each site that was reached. */
void report_json(const GArray *sites, const struct repetition *repetition);

static inline bool report_is_finding(const struct site *site)
{
    return site->outcome > SWEEP_HANDLED;
}
