/* One run of the program, from a process of its own that outlives all that the program starts. */
#pragma once

#include "sweep/census.h"

#include <signal.h>

enum { KEEPER_OUTPUT_BYTES = 4 << 20, KEEPER_ERRORS_BYTES = 1024 };

struct run_order {
    char **argv;
    const char *rules, *own_rule; /* all of them, and the sweep's among them; either may be NULL */
    const char *trace;            /* a folder to make. It is left only with `stacks` */
    bool stacks;
    const char *input;   /* the file for its stdin */
    bool saves_input;    /* instead, it gets our stdin, and the file a copy */
    uint64_t timeout_ns; /* or 0 */
};

struct run_end {
    int status; /* as from wait() */
    bool has_timed_out, has_sanitizer_error;
    bool has_misuse, lacks_results; /* as --strict and --kernels TRACE tell them */
    uint64_t duration_ns;
    struct census census;
    char errors[KEEPER_ERRORS_BYTES]; /* the end of its stderr */
};

/* In memory that the keeper shares with the sweep. */
struct run_record {
    struct run_end end;
    size_t output_bytes;
    char output[KEEPER_OUTPUT_BYTES]; /* of a longer stdout, the start and then a checksum of the rest */
};

/* For a new child process, which has `stops` and SIGCHLD blocked. The program gets `program_mask`. Exits with 0 when
 * the record is filled; one of `stops` ends the run early. */
_Noreturn void keeper_run(const struct run_order *order, struct run_record *record, const sigset_t *stops,
                          const sigset_t *program_mask);
