/* Splits an OpenCL build's options. Drivers disagree about quotes; this is the reading that most programs expect. */
#pragma once

#include "base/blob.h"

struct option_words {
    const char *rest;    /* starts as the whole text; then it is the end of the last word */
    const char *written; /* where the last word starts in the text, with its quotes */
    struct blob word;    /* for the caller to free */
};

/* As a shell splits words: double quotes group, and a backslash keeps a quote or a space. The word is good until the
 * next call. NULL at the end. */
const char *option_words_next(struct option_words *words);

/* If the last word starts with `name`, returns the rest of it, or else moves to the next word and returns that, or ""
 * if there is none. NULL for another option. */
const char *option_words_value(struct option_words *words, const char *name);
