#include "replay/extract/literal.h"

#include "base/words.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { STRING_PIECE_BYTES = 90 };

void literal_string(GString *to, const char *text, size_t bytes)
{
    g_string_append_c(to, '"');
    for (size_t i = 0, start = 0; i < bytes; i++) {
        /* Lines are broken between the pieces. */
        if (i - start >= STRING_PIECE_BYTES || (i - start >= STRING_PIECE_BYTES - 25 && text[i - 1] == ' ')) {
            g_string_append(to, "\" \"");
            start = i;
        }
        bool makes_trigraph = text[i] == '?' && i > 0 && text[i - 1] == '?';
        if (text[i] == '"' || text[i] == '\\' || makes_trigraph)
            g_string_append_printf(to, "\\%c", text[i]);
        else if (g_ascii_isprint(text[i]))
            g_string_append_c(to, text[i]);
        else
            g_string_append_printf(to, "\\%03o", (uint8_t)text[i]);
    }
    g_string_append_c(to, '"');
}

char *literal_remark(const char *text)
{
    char *remark = g_strdup(text);
    for (char *at = remark; *at; at++) {
        const char *pair = at > remark ? at - 1 : "";
        if (!g_ascii_isprint(*at) || strchr("\\`", *at) || g_str_has_prefix(pair, "*/") ||
            g_str_has_prefix(pair, "/*") || g_str_has_prefix(pair, "??"))
            *at = '_';
    }
    return remark;
}

void literal_real(GString *to, double value, bool is_single)
{
    char text[40];
    for (int digits = is_single ? 6 : 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if ((is_single ? strtof(text, NULL) : strtod(text, NULL)) == value)
            break;
    }
    g_string_append_printf(to, "%s%s%s", text, strpbrk(text, ".e") ? "" : ".0", is_single ? "f" : "");
}

void literal_unsigned(GString *to, uint64_t value)
{
    g_string_append_printf(to, value >> 40 ? "0x%" PRIx64 : "%" PRIu64, value);
}

void literal_signed(GString *to, int64_t value)
{
    if (value == INT64_MIN)
        g_string_append(to, "INT64_MIN");
    else
        g_string_append_printf(to, "%" PRId64, value);
}

static void add_scalar(GString *to, const struct scalar *scalar, uint64_t bits, bool is_hex)
{
    if (is_hex || (scalar->kind == SCALAR_REAL && scalar->bytes == 2))
        g_string_append_printf(to, bits ? "0x%" PRIx64 : "0", bits);
    else if (scalar->kind == SCALAR_REAL)
        literal_real(to, scalar_value(scalar, bits), scalar->bytes == 4);
    else if (scalar->kind == SCALAR_SIGNED)
        literal_signed(to, word_signed(bits, scalar->bytes));
    else
        literal_unsigned(to, bits);
}

/* No constant has the bits of a given NaN. */
static bool are_finite(const struct scalar *scalar, const uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += scalar->bytes)
        if (!isfinite(scalar_value(scalar, word_load(bytes + at, scalar->bytes))))
            return false;
    return true;
}

/* Whether a person could have meant these as numbers of that type. */
static bool are_likely(const struct scalar *scalar, const uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += scalar->bytes) {
        double value = fabs(scalar_value(scalar, word_load(bytes + at, scalar->bytes)));
        if (!(value < 1e8 && (value == 0 || value > 1e-12)))
            return false;
    }
    return true;
}

/* NULL if none is likely. */
static const struct scalar *guess(const uint8_t *bytes, size_t size)
{
    static const char *const names[] = {"long", "int", "float", "double"};
    for (size_t i = size == 8 ? 0 : 1; i < COUNT_OF(names); i++) {
        const struct scalar *scalar = scalar_parse(names[i], &(size_t){0});
        if (size % scalar->bytes == 0 && are_likely(scalar, bytes, size))
            return scalar;
    }
    return NULL;
}

void literal_bytes(GString *to, const uint8_t *bytes, size_t size, const char *type_name)
{
    if (size == 0) {
        g_string_append(to, "\"\"");
        return;
    }
    size_t lanes = 0;
    const struct scalar *scalar = scalar_parse(type_name, &lanes);
    if (!scalar || size != scalar->bytes * (lanes == 3 ? 4 : lanes))
        scalar = guess(bytes, size);
    bool is_hex = !scalar || !are_finite(scalar, bytes, size);
    if (is_hex)
        scalar = scalar_find(SCALAR_UNSIGNED, scalar ? scalar->bytes : size % 4 ? 1 : 4);
    /* Drivers may load a vector as one, so it needs its alignment. */
    size_t count = size / scalar->bytes;
    bool is_vector = count > 1 && count <= 16 && !(count & (count - 1));
    if (is_vector)
        g_string_append_printf(to, "&(cl_%s%zu){{", scalar->name, count);
    else
        g_string_append_printf(to, count == 1 ? "&(cl_%s){" : "(cl_%s[]){", scalar->name);
    for (size_t at = 0; at < size; at += scalar->bytes)
        add_scalar(g_string_append(to, at ? ", " : ""), scalar, word_load(bytes + at, scalar->bytes), is_hex);
    g_string_append(to, is_vector ? "}}" : "}");
}
