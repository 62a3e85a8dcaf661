/* A program's source, as the traced program gave it. */
#pragma once

#include "trace/read/reader.h"

/* Appends the source of program#`number`. Each process has its own numbers, so `pid` must choose one unless
 * they all have the same source; 0 for any. */
bool source_find(struct trace_reader *reader, uint64_t number, uint64_t pid, struct blob *source,
                 struct problem *problem);
