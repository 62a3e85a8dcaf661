/* The table that --repeat prints. */
#pragma once

#include "replay/play/board.h"

#include <stdio.h>

struct speeds {
    GHashTable *by_name;
    GPtrArray *rows;
};

void speeds_init(struct speeds *speeds);
void speeds_finish(struct speeds *speeds);

/* `round` counts from 0. The processes of one round add up. */
void speeds_add(struct speeds *speeds, const struct board *board, uint64_t round);

void speeds_print(struct speeds *speeds, FILE *to);
