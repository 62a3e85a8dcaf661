/* The files of mock/profiles, which the build embeds. */
#pragma once

#include "base/embedded.h"

/* In the order of their names. Ends with a row of zeros. */
extern const struct embedded_file built_in_profiles[];

/* In any letter case. NULL if there is none. */
const struct embedded_file *built_in_find(const char *name);
