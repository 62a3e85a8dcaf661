/* Prints a trace while it is being written. */
#pragma once

#include "analysis/filter.h"
#include "analysis/printer.h"
#include "trace/read/reader.h"

struct follower {
    struct trace_reader *reader;
    struct printer *printer;
    const struct filter *filter;
    int fd;
    /* Asked before each look at the trace; after it says yes, there is one more. */
    bool (*has_ended)(void *data);
    void *data;
};

/* Returns false, with errno set, if the output failed. */
bool follow(const struct follower *follower);

/* Prints the calls that the reader has now. `awaited` may be NULL. */
bool follow_print_calls(const struct follower *follower, GArray *awaited);

/* Whether to colour what goes to the descriptor, when the user has not said. */
bool follow_wants_color(int fd);
