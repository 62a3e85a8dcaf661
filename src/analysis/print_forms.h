/* The two forms of a printed call, and what they share. */
#pragma once

#include "analysis/printer.h"
#include "analysis/symbols.h"

void print_text_call(struct printer *printer, const struct trace_call *call);
void print_json_call(struct printer *printer, const struct trace_call *call);
void print_text_late_times(struct printer *printer, uint64_t seq, const struct trace_times *times);
void print_json_late_times(struct printer *printer, uint64_t seq, const struct trace_times *times);

/* These print `key`, which is JSON up to its colon, and a value. The text may be NULL. */
void print_json_text(struct printer *printer, const char *key, const char *text);
ALWAYS_INLINE void print_json_number(struct printer *printer, const char *key, uint64_t number)
{
    print_text(printer, key);
    print_unsigned(printer, number);
}

/* A line; and a member that follows another. */
void print_text_frame(struct printer *printer, const char *indent, const struct frame *frame);
void print_json_stack(struct printer *printer, const GArray *frames);

/* See symbols_of_call(). */
const GArray *printer_frames(struct printer *printer, const struct trace_call *call);

/* True of an output of a call that never returned. */
bool call_field_is_unknown(const struct trace_call *call, int field);

/* Moves on to the next build log that has any text, and gives that without the blank space after it. */
bool call_next_build_log(const struct trace_call *call, struct cursor *facts, const struct object **device,
                         struct trace_value *log);
