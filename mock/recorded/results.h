/* Gets results to where the host can see them. While the mock learns, it notes instead which bytes are to be there. */
#pragma once

#include "mock/recorded/index.h"
#include "mock/recorded/learner.h"
#include "mock/recorded/store.h"

/* One of the two is set while recorded_is_on. */
extern struct index *results_index;
extern const struct lessons *results_lessons;

/* Tells the user, fails the run, and rejects. */
cl_int results_fail(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

/* Rejects what follows from a failure that has been told. */
cl_int results_fail_again(void);

/* Fails for a piece that the trace does not have. `taker` is who wants it. */
cl_int results_fail_to_give(struct piece piece, const char *taker);

/* Puts the bytes of a piece at its address, if the trace has them all. */
bool results_fetch(struct piece piece);

void results_mark_loaded(struct store *store, struct piece piece);

/* Fetches each piece of a span that is not loaded. Returns false, and sets *missing, unless the mock then has the
 * bytes of every result. */
bool results_load(struct store *store, struct span span, struct piece *missing);

/* Makes a piece that is not loaded visible at its address, which lies in the store. */
cl_int results_show(struct store *store, struct piece piece);

/* Around each command that may reach a fine-grained allocation, which the host reads and writes when it likes. They
 * do nothing for other stores. */
void results_look_at(struct store *store);
void results_leave(struct store *store);

void results_reset(void);
