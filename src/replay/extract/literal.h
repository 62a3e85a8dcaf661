/* Text and numbers as C. Whatever a trace holds, the result means just that. */
#pragma once

#include "api/scalar.h"

#include <glib.h>

void literal_string(GString *to, const char *text, size_t bytes);

/* Printable ASCII that can stand in a comment, or on a line of the README. To be freed. */
char *literal_remark(const char *text);

/* The shortest constant with exactly that value, which must be finite. */
void literal_real(GString *to, double value, bool is_single);

/* An unsigned constant; in hexadecimal if it is too large to be a size. */
void literal_unsigned(GString *to, uint64_t value);
void literal_signed(GString *to, int64_t value);

/* A pointer to a copy of the bytes. `type_name` is OpenCL C's, or NULL; if it does not fit, the type is guessed. */
void literal_bytes(GString *to, const uint8_t *bytes, size_t size, const char *type_name);
