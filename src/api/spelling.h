/* How C spells the API, for `extract`. Generated from src/api/description. */
#pragma once

#include "api/api.h"

struct api_signature {
    const char *result, *params; /* such as "cl_int" and "cl_kernel, cl_uint" */
};

extern const char *const api_type_spellings[API_TYPE_COUNT]; /* "void" for an array */
extern const struct api_signature api_signatures[API_FUNCTION_COUNT];

static inline const char *api_spell(const struct api_type *type)
{
    return api_type_spellings[type - api_types];
}
