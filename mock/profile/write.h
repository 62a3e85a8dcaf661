/* A profile as the JSON of a file that extends nothing. */
#pragma once

#include "mock/profile/profile.h"

#include <jansson.h>

json_t *profile_to_json(const struct profile *profile);
