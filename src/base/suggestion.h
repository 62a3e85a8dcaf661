/* Finds the name that a user probably meant. */
#pragma once

#include <stddef.h>

struct suggestion {
    const char *typed;
    size_t distance;
    char text[128]; /* "; did you mean NAME?", or empty while no name is near */
};

void suggestion_consider(struct suggestion *suggestion, const char *name);
