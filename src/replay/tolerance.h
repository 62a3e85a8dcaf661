/* How far a number may be from the expected one. It passes if it is within any of the three. */
#pragma once

#include "api/scalar.h"
#include "base/problem.h"

#include <stdint.h>

struct tolerance {
    bool is_set; /* if so, all NaNs are equal, and so are the two zeros */
    uint64_t ulps;
    double relative, absolute;
};

/* Reads "4ulp", "4", "1e-5", "0.1%", "1e-6abs", or several with commas between them, into a struct tolerance. */
bool setting_parse_tolerance(const char *text, void *value, struct problem *problem);

/* How far two numbers are apart. */
struct distance {
    uint64_t ulps; /* for integers, the difference */
    double relative, absolute;
};

/* A normalized channel counts as a fraction of its range, and its steps as ULPs. */
struct distance distance_between(const struct scalar *scalar, bool is_normalized, uint64_t expected, uint64_t found);

/* Other integers than normalized ones must be equal. */
bool tolerance_allows(const struct tolerance *tolerance, const struct scalar *scalar, bool is_normalized,
                      struct distance distance);
