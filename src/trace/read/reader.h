/* Reads a trace's calls in the order in which they started, in memory that does not grow with their number.
 * Whatever is missing or damaged is reported on stderr as it is found. */
#pragma once

#include "trace/read/stream_heap.h"

struct trace_reader {
    GPtrArray *processes; /* struct trace_process */
    uint64_t origin_ns;   /* when the first process began to record */
    struct memory_use memory;
    bool shows_hidden;  /* also give the calls that were recorded only to name objects; their seq means nothing */
    bool skips_objects; /* leave the processes' objects empty, which is quicker */

    char *path;
    bool is_following, has_unreadable;
    uint64_t horizon_ns; /* calls that start later wait for the next refresh */
    GHashTable *known_paths;
    GHashTable *shifts; /* boot ID to the first process of that boot */
    struct stream_commons commons;
    struct stream_heap heap;
    uint64_t last_seq;
};

/* `path` is a folder or one file. Call trace_reader_finish() whatever this returns. */
bool trace_reader_init(struct trace_reader *reader, const char *path, struct problem *problem);

/* For a trace that is being written. With `only_new`, files that exist now are left out. */
void trace_reader_init_following(struct trace_reader *reader, const char *path, bool only_new);

void trace_reader_finish(struct trace_reader *reader);

/* Starts again. Damage is not reported a second time. */
void trace_reader_rewind(struct trace_reader *reader);

/* Goes on with all of one process and nothing of the others, whose objects and streams then take no memory. `seq`
 * counts on from where it was. */
void trace_reader_turn_to(struct trace_reader *reader, struct trace_process *process);

/* Takes in what has been written since. After the `last` refresh, no call is held back. */
void trace_reader_refresh(struct trace_reader *reader, bool last);

/* Valid until the next use of the reader. NULL at the end or, when following, until the next refresh.
 * When following, a call that stays in flight comes twice: unfinished, and again when it has returned. */
const struct trace_call *trace_reader_next(struct trace_reader *reader);

bool trace_reader_is_live(const struct trace_reader *reader);
bool trace_reader_is_damaged(const struct trace_reader *reader);

/* Says on stderr which recordings stopped early or are still going on. */
void trace_reader_report_ends(const struct trace_reader *reader);
