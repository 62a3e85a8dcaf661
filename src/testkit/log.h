/* The calls since a reset. They lie in the journal, and their text is made only when a test asks. All of it needs
 * the feed's lock, and the feed to have caught up. */
#pragma once

#include "include/cltap/cltap.h"
#include "trace/read/call.h"

struct log_entry {
    uint64_t seq;
    const struct api_function *function;
    const char *kernel;               /* of an accepted launch; else NULL */
    const struct cltap_call *details; /* once made */
};

/* A set of functions, or the launches of a kernel; NULL stands for all. */
struct log_choice {
    const char *text;
    bool is_launches;
};

void log_restart(void);

/* The calls so far are chosen no more. */
void log_forget(void);

/* Positions in the log, as size_t, in the order in which the calls began. Valid until the next use of the log. NULL
 * after a problem. */
const GArray *log_choose(struct log_choice choice, struct problem *problem);

const struct log_entry *log_entry(size_t position);
const struct cltap_call *log_details(size_t position);
