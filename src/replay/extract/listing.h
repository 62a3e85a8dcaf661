/* A C file in the making: statements, and the definitions that they may need. Only those that are used are printed. */
#pragma once

#include "base/embedded.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The files of runtime/, which the build embeds, in order. */
extern const struct embedded_file listing_runtime[];

struct listing {
    GStringChunk *texts;
    const char *includes;
    GArray *definitions;    /* struct definition; each uses only earlier ones */
    GHashTable *places;     /* a name to its place among those, from 1 */
    GArray *statements;     /* struct statement */
    uint64_t seq;           /* of the call that the next statements belong to, or 0 */
    const char *only_if;    /* if not NULL, they are printed only if that is among the conditions at the end */
    GHashTable *conditions; /* a set of names */
};

/* Starts with the runtime's definitions. */
void listing_init(struct listing *listing);
void listing_finish(struct listing *listing);

bool listing_has(const struct listing *listing, const char *name);

/* Adds a definition, or changes it in its place. Those of one line are printed without blank lines between them. */
void listing_define(struct listing *listing, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Adds a variable, with a number after its name if that is taken. Returns the name. */
const char *listing_declare(struct listing *listing, const char *type, const char *name, const char *suffix);

/* Adds a statement, or with "" a blank line. A long one is broken into lines. */
void listing_add(struct listing *listing, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds a blank line and a comment. */
void listing_remark(struct listing *listing, const char *format, ...) G_GNUC_PRINTF(2, 3);

void listing_print(const struct listing *listing, GString *to);
