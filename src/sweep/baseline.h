/* What the program prints without a fault. Whatever differs among its clean runs, such as times, process numbers and
 * the order of lines, is left out of comparisons. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct baseline {
    GPtrArray *outputs; /* GBytes, all different */
};

void baseline_init(struct baseline *baseline);
void baseline_finish(struct baseline *baseline);

void baseline_add(struct baseline *baseline, GBytes *output);

/* How the output differs, to be freed; NULL if it does not. */
char *baseline_compare(const struct baseline *baseline, GBytes *output);
