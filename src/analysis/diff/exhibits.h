/* The calls that differ, fetched again from their traces, and what differs in them. */
#pragma once

#include "analysis/diff/diff.h"

struct exhibit {
    char *line;    /* as dump prints it */
    GArray *parts; /* struct exhibit_part */
};

struct exhibit_part {
    const char *name;
    char *text;                        /* the same in each run */
    size_t first_mention, end_mention; /* among those of the call */
};

/* A table from a call's number to its exhibit. The printer chooses the form of the lines. */
GHashTable *exhibits_collect(struct diff *diff, int side, struct printer *printer);

/* Of a difference of the kind "changed". */
bool exhibit_part_differs(const struct exhibit_part *a, const struct exhibit_part *b,
                          const struct difference *difference);
