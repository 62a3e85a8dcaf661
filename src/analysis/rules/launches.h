/* What a launch does to the memory of its arguments. */
#pragma once

#include "analysis/rules/lifetimes.h"

/* Adds to rules->uses, for the call at hand. */
void launches_add_uses(struct rules *rules, struct tracked *kernel);
