#include "analysis/rules/tokens.h"

#include <glib.h>

static const char *skip_space(const char *at)
{
    for (;;) {
        while (g_ascii_isspace(*at) || *at == '\\')
            at++;
        const char *closer = at[0] != '/' ? NULL : at[1] == '/' ? "\n" : at[1] == '*' ? "*/" : NULL;
        if (!closer)
            return at;
        const char *end = strstr(at + 2, closer);
        at = end ? end + strlen(closer) : at + strlen(at);
    }
}

struct token token_next(struct token token)
{
    const char *at = skip_space(token.at + token.length);
    size_t length = 0;
    while (g_ascii_isalnum(at[length]) || at[length] == '_')
        length++;
    if (*at == '"' || *at == '\'') {
        for (length = 1; at[length] && at[length] != *at && at[length] != '\n'; length++)
            length += at[length] == '\\' && at[length + 1];
        length += at[length] == *at;
    } else if (length == 0 && *at) {
        length = 1 + ((strchr("+-<>&|", *at) && at[1] == *at) || (*at == '-' && at[1] == '>'));
        length += strchr("+-*/%&|^<>=!", *at) && at[length] == '=';
    }
    return (struct token){at, length};
}

struct token token_skip_group(struct token token)
{
    for (size_t depth = 0; token.length; token = token_next(token)) {
        depth += strchr("([{", *token.at) != NULL;
        if (strchr(")]}", *token.at) && --depth == 0)
            break;
    }
    return token;
}

bool token_take(struct token *token, const char *text)
{
    struct token found = *token;
    for (struct token wanted = {text, 0}; (wanted = token_next(wanted)).length; found = token_next(found))
        if (!token_equals(found, wanted))
            return false;
    *token = found;
    return true;
}
