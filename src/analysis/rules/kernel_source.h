/* What a kernel's text shows of its use of pointer and image parameters. Many drivers tell nothing about those, and
 * programs often leave `const` out. The text is not preprocessed, so whatever is not plain to see stays unknown. */
#pragma once

#include "analysis/rules/uses.h"

struct param_use {
    bool is_const;
    bool is_read, is_stored;
    bool may_store;       /* by atomics, which commands can share; or an element goes to what may be a macro */
    bool escapes;         /* it goes somewhere that we do not follow */
    enum need need;       /* judged by what comes first in the text */
    size_t element_bytes; /* or 0 */
};

/* From the strings of clCreateProgramWithSource. */
struct kernel_source *kernel_source_new(const struct trace_call *call);
struct kernel_source *kernel_source_ref(struct kernel_source *source);
void kernel_source_unref(struct kernel_source *source);

uint64_t kernel_source_hash(const struct kernel_source *source);

/* A struct param_use for each parameter, which lasts as long as the source; or NULL. `name` is interned. */
const GArray *kernel_source_params(struct kernel_source *source, const char *name);

/* The same for any text, which ends in a NUL. The caller frees the result. */
GArray *kernel_source_scan(const char *text, const char *name);
