/* Values that no device can have, although their type allows them. */
#pragma once

#include "mock/profile/profile.h"

/* Checks one answer, or that it may be missing. The caller names the key. */
bool rules_check(const struct profile *profile, cl_uint key, struct problem *problem);
