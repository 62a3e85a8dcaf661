/* What differs between two runs of a program that does the same in both. */
#pragma once

#include "trace/read/call.h"

/* Whether the call asks for something that changes by itself, such as a time. */
bool varying_query(const struct trace_call *call);

/* Whether the field holds the answer to that, or something else that varies. */
bool varying_field(const struct trace_call *call, int field);

/* Whether a word, or a value of no known type, looks like an address that the system chose at random. */
bool varying_word(uint64_t word);
bool varying_is_address(const struct trace_call *call, enum api_kind kind, struct trace_value value);
