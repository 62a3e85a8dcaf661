/* Between JSON and the bytes of an answer, by the kind of its type. */
#pragma once

#include "api/api.h"
#include "base/blob.h"
#include "base/problem.h"

#include <jansson.h>

/* Adds to `bytes`, whose `failed` the caller checks. */
bool value_from_json(const struct api_type *type, const json_t *json, struct blob *bytes, struct problem *problem);

/* For the kinds that are numbers. */
bool value_number_from_json(const struct api_type *type, const json_t *json, uint64_t *number, struct problem *problem);
bool value_number_from_text(const struct api_type *type, const char *text, uint64_t *number, struct problem *problem);

/* NULL if the size does not suit the type, or if the kind has no place in a profile. */
json_t *value_to_json(const struct api_type *type, const void *bytes, size_t size);
json_t *value_number_to_json(const struct api_type *type, uint64_t number);

/* Says that `json` is not what was `expected`, and returns false. */
bool value_refuse(const json_t *json, const char *expected, struct problem *problem);

/* Puts "place: " before what the problem says, and returns false. */
bool problem_place(struct problem *problem, const char *place);
