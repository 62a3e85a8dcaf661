/* The tokens of OpenCL C, without a preprocessor. Texts end in a NUL. */
#pragma once

#include <stdbool.h>
#include <string.h>

struct token {
    const char *at;
    size_t length; /* 0 at the end */
};

struct token token_next(struct token token);

/* From an opening bracket to the one that closes it, or to the end. */
struct token token_skip_group(struct token token);

static inline bool token_equals(struct token a, struct token b)
{
    return a.length == b.length && memcmp(a.at, b.at, a.length) == 0;
}

static inline bool token_is(struct token token, const char *text)
{
    return token_equals(token, (struct token){text, strlen(text)});
}

/* Whether the tokens from *token on are those of `text`. If so, moves it past them. */
bool token_take(struct token *token, const char *text);
