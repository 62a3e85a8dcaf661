/* JSON values that cannot fail to be made, whatever the trace holds. */
#pragma once

#include "base/words.h"

#include <glib.h>
#include <jansson.h>

static inline json_int_t json_int_of(uint64_t number)
{
    return (json_int_t)word_min(number, INT64_MAX);
}

static inline json_t *value_of_number(uint64_t number)
{
    return json_integer(json_int_of(number));
}

/* NULL gives null. Bytes that are not UTF-8 become U+FFFD. */
static inline json_t *value_of_chars(const char *text, gssize length)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, length) : NULL;
    return valid ? json_string(valid) : json_null();
}

static inline json_t *value_of_text(const char *text)
{
    return value_of_chars(text, -1);
}

static inline void values_append(json_t *array, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, value_of_number(numbers[i]));
}
