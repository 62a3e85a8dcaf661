#include "base/option_words.h"

#include <ctype.h>

const char *option_words_next(struct option_words *words)
{
    const char *at = words->rest;
    words->word.size = 0;
    while (isspace((unsigned char)*at))
        at++;
    if (!*at)
        return NULL;
    words->written = at;
    for (bool is_quoted = false; *at && (is_quoted || !isspace((unsigned char)*at)); at++) {
        if (*at == '\\' && at[1] && strchr("\"' \\", at[1]))
            blob_add(&words->word, ++at, 1);
        else if (*at == '"')
            is_quoted = !is_quoted;
        else
            blob_add(&words->word, at, 1);
    }
    words->rest = at;
    return blob_as_text(&words->word);
}

const char *option_words_value(struct option_words *words, const char *name)
{
    const char *word = blob_as_text(&words->word);
    size_t length = strlen(name);
    if (strncmp(word, name, length) != 0)
        return NULL;
    bool is_joined = word[length] || strncmp(words->rest - 2, "\"\"", 2) == 0; /* as in -I"" */
    const char *value = is_joined ? word + length : option_words_next(words);
    return value ? value : "";
}
