/* Spreads a queue's commands over lanes, so that none overlap within one. They come in the order of their enqueue,
 * which need not be that of their execution. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct lane {
    uint64_t track; /* the user's; 0 in a new lane */
    GArray *busy;   /* times that are taken, in order */
};

struct lanes {
    GArray *all; /* struct lane */
    size_t turn;
};

void lanes_init(struct lanes *lanes);
void lanes_finish(struct lanes *lanes);

/* Returns a lane that was free for that time, and now is not. It is valid until the next call. */
struct lane *lanes_take(struct lanes *lanes, uint64_t start_ns, uint64_t end_ns);
