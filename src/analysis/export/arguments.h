/* What both formats say of a call. The printer is one for JSON. */
#pragma once

#include "analysis/printer.h"

enum { EXPORT_FLUSH_BYTES = 64 << 10 };

/* The members of a JSON object, with a comma after each. */
void export_arguments(struct printer *printer, const struct trace_call *call);

/* The name of the kernel that the call launches or concerns, or NULL. */
const char *export_kernel_name(const struct trace_call *call);
