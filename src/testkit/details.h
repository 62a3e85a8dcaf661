/* Turns the log's calls into what a test reads. It names their objects a second time, since by now the feed's are
 * those of a later call. All of it needs the feed's lock. */
#pragma once

#include "include/cltap/cltap.h"
#include "trace/read/call.h"

/* Frees all that has been made or kept. */
void details_restart(void);

/* Takes memory from g_malloc(), to last until then. */
void *details_keep(void *allocation);

/* Give it each call, in the log's order. It sets the call's process. */
void details_follow(struct trace_call *call);

/* Of the call that was followed last. `kernel` is NULL unless it is an accepted launch. */
const struct cltap_call *details_make(const struct trace_call *call, const char *kernel);

/* A value that an argument might have had, as a launch's line would show it; to be freed. */
char *details_show_value(const struct cltap_argument *argument, size_t size, const void *value);

/* As in [64, 8]. */
void details_append_sizes(GString *to, const size_t *sizes, size_t count);
