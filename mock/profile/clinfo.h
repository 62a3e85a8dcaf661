/* The output of `clinfo --json`. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

bool clinfo_is_output(const json_t *json);

/* A list with one object for each device, as a profile file would have it. It ends at the first device that is too
 * many. NULL if memory ran out. */
json_t *clinfo_to_profiles(const json_t *output);
