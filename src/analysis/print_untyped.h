/* Values that the API passes as bare bytes: kernel arguments and fill colours. */
#pragma once

#include "analysis/printer.h"
#include "api/scalar.h"

/* What the driver told of the parameter that a clSetKernelArg... call sets, or NULL. */
const struct kernel_param *argument_param(const struct trace_call *call);

/* The object that an argument's value is the handle of, or NULL. */
const struct object *argument_object(const struct trace_call *call, struct trace_value value);

/* Also true of a NULL buffer. */
bool argument_is_handle(const struct trace_call *call, struct trace_value value);

void print_argument(struct printer *printer, const struct trace_call *call, struct trace_value value);
void print_color(struct printer *printer, const struct trace_call *call, struct trace_value value);

/* As a scalar or vector type of OpenCL C. Prints nothing and returns false if the value is no such thing. */
bool print_as(struct printer *printer, const char *type_name, struct trace_value value);

void print_scalar(struct printer *printer, const struct scalar *scalar, const uint8_t *bytes);
