/* How far a number may be from the expected one. It passes if it is within any of the three. */
#pragma once

#include "base/problem.h"

#include <stdint.h>

struct tolerance {
    bool is_set; /* if so, all NaNs are equal, and so are the two zeros */
    uint64_t ulps;
    double relative, absolute;
};

/* Reads "4ulp", "4", "1e-5", "0.1%", "1e-6abs", or several with commas between them, into a struct tolerance. */
bool setting_parse_tolerance(const char *text, void *value, struct problem *problem);
