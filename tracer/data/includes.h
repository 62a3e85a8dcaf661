/* Finds the files that a build may include. No driver tells which it read, and another driver defines other macros,
 * so every branch of a condition is followed, with every definition that a macro may have. */
#pragma once

#include "base/blob.h"

struct build_input {
    const char *source;
    size_t source_bytes;
    const char *options; /* never NULL */
    const char *folder;  /* the working directory; absolute */
    /* The sources of clCompileProgram's headers, with a line break after each; they may include files too. */
    const char *headers;
    size_t headers_bytes;
};

/* Called once for each file. `path` is absolute, and has no . or .. in it. Links in it are not resolved, and `content`
 * is what a compiler would read. Both are borrowed. */
typedef void (*include_visitor)(void *data, const char *path, const struct blob *content);

/* Keeps errno. Past one of its limits, or without memory, it leaves files out. */
void includes_find(const struct build_input *input, include_visitor visit, void *data);
