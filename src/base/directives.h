/* Finds the preprocessor's lines in C source, without carrying them out. */
#pragma once

#include "base/blob.h"

struct directives {
    const char *at, *end; /* start as the source; after a directive, `at` is at the line break that ends it */
    const char *hash;     /* the # of the last directive */
    struct blob line;     /* for the caller to free */
};

/* What follows the next # that starts a line, with lines joined, a space for each comment, and no space in front. It is
 * good until the next call. NULL at the end. */
const char *directives_next(struct directives *directives);

/* False only if no directive has the word "include" in it. Looks at nothing but lines with a #, so it is fast. */
bool directives_may_include(const char *source, size_t bytes);

/* What follows the directive's name, if that is `name`; or NULL. */
const char *directive_operand(const char *line, const char *name);

/* Where the next file is named in a directive: the operand of #include and its kin, or of __has_include. Pass NULL as
 * `after` for the first, then the last result. NULL if there are no more. */
const char *directive_next_file(const char *line, const char *after);

/* The length of the name within the "" or <> that `operand` starts with; 0 if it is none, or too long for a path. */
size_t directive_file_length(const char *operand);

/* The length of the identifier that `text` starts with; 0 if it is none. */
size_t identifier_length(const char *text);

static inline const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\f\v");
}
