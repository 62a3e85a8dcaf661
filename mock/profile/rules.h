/* Values that no device can have, although their type allows them. */
#pragma once

#include "mock/profile/draft.h"

/* After this, the answers that every profile needs are there. */
bool rules_check(const struct draft *draft, struct problem *problem);
