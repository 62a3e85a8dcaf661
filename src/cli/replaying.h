/* The options that `replay` and `extract` share. */
#pragma once

#include "base/problem.h"

/* Adds N=FILE to a GHashTable *, which it makes if there is none: see struct script_options. */
bool setting_parse_replacement(const char *text, void *value, struct problem *problem);

/* A DRIVER, into a const char *. A path becomes absolute. */
bool setting_parse_driver(const char *text, void *value, struct problem *problem);

/* Loads the mock's profiles, if the user has chosen any, and makes their paths absolute. */
bool replaying_settle_mock(struct problem *problem);
