/* What a run shows to the process that started it. It lies in shared memory, and so outlives a crash. */
#pragma once

#include "replay/replay.h"

enum { BOARD_KERNELS = 4096, BOARD_TEXT = 32 << 10 };

struct kernel_times {
    char name[128];
    uint64_t launches;
    uint64_t recorded_count, recorded_ns, count, ns; /* of the launches that have times */
};

/* The check that a first run has failed. */
struct doubt {
    uint64_t number; /* from 1; 0 if there is none */
    uint64_t found_hash;
    bool needs_control; /* bytes that nobody wrote may be the cause */
};

struct tally {
    uint64_t calls, launches;
    uint64_t compared_bytes, unwritten_bytes, taken_bytes, tolerated_count, unsafe_calls;
    uint64_t compared_launches; /* by --against, in full */
    uint64_t differences;
};

struct board {
    /* Where the run is. */
    volatile uint64_t seq;
    volatile int function; /* of the call in flight, or -1 */
    bool is_in_unfinished; /* that call never returned in the recording */
    bool has_ended;

    enum replay_verdict verdict;
    struct tally tally;
    uint64_t checks;
    uint64_t first_launch_at_fault; /* by --against; or 0 */
    bool has_writer_in_doubt;       /* data differs that a launch wrote, perhaps from what an earlier one got wrong */
    struct doubt doubt;
    bool is_unsteady;                    /* the check of the earlier doubt found other bytes this time */
    uint64_t last_excused, last_derived; /* checks that left bytes out; and such as do not hold the pattern */
    char omission[512];                  /* where a launch was first seen to have left the pattern, or empty */
    char devices[REPLAY_PLAYERS][256];
    char findings[BOARD_TEXT];

    size_t kernel_count;
    struct kernel_times kernels[BOARD_KERNELS];
};
