/* Which functions can be made to fail, and with what. */
#pragma once

#include "api/api.h"

/* It has a status, or is an allocation that gives NULL. */
static inline bool errors_can_fail(const struct api_function *function)
{
    return !function->is_callback && (function->has_status || api_fails_by_null(function));
}

/* An error that the specification allows the function to give for a correct call; CL_SUCCESS if it names none. */
cl_int errors_usual(const struct api_function *function);
