/* Finds and parses the JSON of a built-in profile or a file. */
#pragma once

#include "base/problem.h"

#include <jansson.h>
#include <sys/stat.h>

struct source {
    const struct source *extender; /* NULL for the one that was asked for */
    char *name;                    /* a built-in name, or a path */
    struct stat file;
    json_t *json; /* an object */
};

/* A relative path starts at the extender's folder. A problem names the file. Call source_finish() whatever
 * this returns. */
bool source_init(struct source *source, const char *name, const struct source *extender, struct problem *problem);
bool source_init_text(struct source *source, const char *name, const char *text, size_t size, struct problem *problem);
void source_finish(struct source *source);
