/* A program's source. Equal ones are shared, also between engines. */
#pragma once

#include "analysis/rules/kernel_scan.h"

/* From the strings of clCreateProgramWithSource. */
struct kernel_source *kernel_source_new(const struct trace_call *call);
struct kernel_source *kernel_source_ref(struct kernel_source *source);
void kernel_source_unref(struct kernel_source *source);

uint64_t kernel_source_hash(const struct kernel_source *source);

/* A struct param_use for each parameter, which lasts as long as the source; or NULL. `name` is interned. */
const GArray *kernel_source_params(struct kernel_source *source, const char *name);
