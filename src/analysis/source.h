/* A program's source, as the traced program gave it. */
#pragma once

#include "analysis/filter.h"
#include "trace/read/reader.h"

/* NULL if the call made none. */
const struct object *source_made_program(const struct trace_call *call);

/* For a call of clCreateProgramWithSource. */
void source_append(const struct trace_call *call, struct blob *source);

/* Appends the source of program#`number`. Each process has its own numbers, so the filter must choose one
 * unless they all have the same source. */
bool source_find(struct trace_reader *reader, uint64_t number, const struct filter *filter, struct blob *source,
                 struct problem *problem);
