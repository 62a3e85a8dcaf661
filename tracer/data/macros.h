/* Every definition that a build's macros may have, and what a line may expand to with them. */
#pragma once

#include "base/blob.h"

/* Starts as zeros. */
struct macros {
    void *by_name, *texts; /* trees of tsearch() */
    size_t bytes;          /* held by the definitions */
    size_t steps;          /* the work of all expansions so far */
};

/* Takes what follows #define. Earlier definitions of the name stay. */
void macros_define(struct macros *macros, const char *definition);

typedef void (*expansion_visitor)(void *data, const char *text);

/* Visits the expansion for each choice among the definitions. To be undefined is always one of the choices. */
void macros_expand(struct macros *macros, const char *text, expansion_visitor visit, void *data);

void macros_finish(struct macros *macros);
