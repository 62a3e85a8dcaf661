/* Telling the user. */
#pragma once

#include <stdbool.h>

/* Why something failed, for the caller to put in context. */
struct problem {
    char text[1024];
};

/* Returns false, so that a check reads `return ok || problem_set(...)`. */
bool problem_set(struct problem *problem, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* One line on stderr that starts with "cltap: ". Safe inside a user's program: it keeps errno, raises
 * no signal and leaves stdio alone. */
void message(const char *format, ...) __attribute__((format(printf, 1, 2)));
