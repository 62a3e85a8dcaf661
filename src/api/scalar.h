/* The scalar types of OpenCL C. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum scalar_kind { SCALAR_SIGNED, SCALAR_UNSIGNED, SCALAR_REAL };

struct scalar {
    const char *name;
    size_t bytes;
    enum scalar_kind kind;
};

/* These give NULL if there is none. */
const struct scalar *scalar_find(enum scalar_kind kind, size_t bytes);
/* Finds "uint" in "uint4", and sets *lanes to 4. The name may be NULL. */
const struct scalar *scalar_parse(const char *type_name, size_t *lanes);
/* The same in "uint4*". */
const struct scalar *scalar_parse_pointer(const char *type_name, size_t *lanes);

double scalar_value(const struct scalar *scalar, uint64_t bits);
