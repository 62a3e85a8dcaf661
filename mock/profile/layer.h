/* The keys of one profile file. */
#pragma once

#include "mock/profile/draft.h"

enum { LAYER_FORMAT_VERSION = 1 };

/* Checks "format_version", and finds what the file extends: a name or a path borrowed from `object`, or NULL. */
bool layer_find_base(json_t *object, const char **base, struct problem *problem);

/* Lays the file's values over the draft's. These leave it to the caller to name the file in a problem. */
bool layer_apply(struct draft *draft, const char *file, json_t *object, struct problem *problem);
