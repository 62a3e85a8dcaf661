#include "base/suggestion.h"

#include "base/words.h"

#include <ctype.h>
#include <stdio.h>

enum { LONGEST_NAME = 80 };

/* Levenshtein's, ignoring letter case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t row[LONGEST_NAME + 1];
    size_t b_length = strlen(b);
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 0; a[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b_length; j++) {
            size_t replaced = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));
            diagonal = row[j + 1];
            row[j + 1] = word_min(replaced, word_min(row[j], diagonal) + 1);
        }
    }
    return row[b_length];
}

void suggestion_consider(struct suggestion *suggestion, const char *name)
{
    size_t typed_length = strlen(suggestion->typed);
    if (typed_length > LONGEST_NAME || strlen(name) > LONGEST_NAME)
        return;
    size_t distance = edit_distance(suggestion->typed, name);
    if (distance <= 1 + typed_length / 3 && (!suggestion->text[0] || distance < suggestion->distance)) {
        suggestion->distance = distance;
        snprintf(suggestion->text, sizeof suggestion->text, "; did you mean %s?", name);
    }
}
