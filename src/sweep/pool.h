/* Runs of the program, several at a time, in a scratch folder. */
#pragma once

#include "base/problem.h"
#include "sweep/keeper.h"

#include <glib.h>

struct pool {
    char **argv;
    const char *rules; /* the user's own, or NULL */
    size_t jobs;
    uint64_t timeout_ns; /* or 0 */

    char *folder;
    char *input;      /* the file that each run reads */
    bool needs_input; /* the first run is still to fill it */
    struct run_record *records;
    sigset_t stops, mask_before;
    int stop_signal;
    uint64_t run_count;
};

struct trial {
    const char *rule; /* or NULL, for a clean run */
    bool keeps_trace; /* with stacks */
    void *data;

    char *trace; /* where it is kept; to be freed */
};

/* The record is valid only during the call. */
typedef void (*trial_taker)(void *data, struct trial *trial, const struct run_record *record);

/* Fill in the first members before. Call pool_finish() whatever this returns. */
bool pool_init(struct pool *pool, struct problem *problem);

/* If a signal has stopped the runs, this process then dies of it. */
void pool_finish(struct pool *pool);

/* Returns false if the runs were stopped, or could not be made and the user has been told. */
bool pool_run(struct pool *pool, struct trial *trials, size_t count, trial_taker take, void *data);
