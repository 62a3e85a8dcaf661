/* What a kernel's text shows of its use of pointer and image parameters. Many drivers tell nothing about those, and
 * programs often leave `const` out. The text is not preprocessed, so whatever is not plain to see stays unknown. */
#pragma once

#include "analysis/rules/uses.h"

struct param_use {
    bool is_const;
    bool is_read, is_stored;
    bool may_store;       /* by atomics, which commands can share; or an element goes to what may be a macro */
    bool escapes;         /* it goes somewhere that we do not follow */
    bool may_span;        /* else each subscript is a number, or adds a parameter: the launch chooses the place */
    bool is_unguarded;    /* some use is under no condition but a check of bounds */
    bool keeps_to_own;    /* each work-item touches the element at its get_global_id(0), and no other */
    int bound;            /* then, the parameter from whose value on they do not; or -1 */
    uint64_t limits;      /* a bit for each parameter that may keep it from being read, by being 0 */
    enum need need;       /* judged by what comes first in the text */
    size_t element_bytes; /* or 0 */
};

/* Borrows the text, which ends in a NUL. */
struct kernel_scan *kernel_scan_new(const char *text);
void kernel_scan_free(struct kernel_scan *scan);

/* A struct param_use for each parameter, or NULL. The caller frees it. */
GArray *kernel_scan_params(const struct kernel_scan *scan, const char *name);
