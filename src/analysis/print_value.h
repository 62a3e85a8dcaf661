/* Prints arguments, once for each kind of type. */
#pragma once

#include "analysis/printer.h"

/* A field of a call. */
void print_field(struct printer *printer, const struct trace_call *call, int field);

void print_enum(struct printer *printer, const struct api_type *type, uint64_t number);

static inline void print_status(struct printer *printer, cl_int status)
{
    print_enum(printer, &api_types[API_TYPE_STATUS], (uint32_t)status);
}

/* Its name, such as kernel#1<saxpy>, without colour or quotes. */
void print_object_name(struct printer *printer, const struct object *object);
