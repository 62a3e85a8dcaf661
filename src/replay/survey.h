/* What a first reading of a trace finds out, before anything runs. */
#pragma once

#include "replay/needs.h"
#include "trace/read/reader.h"

/* A platform or a device that a context of the recording had. */
struct recorded_root {
    uint64_t handle;
    struct recorded_root *platform; /* NULL for a platform */
    char *name, *driver_version;    /* as the driver gave them: not plain */
    cl_device_type type;
    bool is_mock;       /* which takes the names of other drivers */
    struct needs needs; /* of a platform's devices */
};

/* Of one process. */
struct survey {
    char *path;
    char *title;           /* such as "ffmpeg, process 123"; plain */
    GArray *numbering;     /* struct renumbering */
    uint64_t first_launch; /* how many the processes before it have */
    uint64_t calls, launches, last_seq;
    uint64_t records;    /* calls and notes */
    GPtrArray *roots;    /* struct recorded_root, in the order of their first use */
    GTree *hosts;        /* the stretches of host memory, by their start: struct stretch */
    GHashTable *sources; /* by a program's number, those whose includes had to be redirected: GBytes */
    GHashTable *origins; /* the plan's */
};

/* From the process's own call `own_seq` on, `dump` numbers the calls from `seq`. */
struct renumbering {
    uint64_t own_seq, seq;
};

struct stretch {
    uint64_t start, end, last_use;
};

struct script_options {
    uint64_t until;           /* the last call; 0 for all */
    GHashTable *replacements; /* a program's number to its new source, GBytes; or NULL */

    /* For a rehearsal, which needs no data and is all survey: every device is of one platform, and what cannot be
     * taken is left out. This returns NULL to leave out a record, or the record to take in its place. */
    const struct trace_call *(*admit)(void *data, const struct trace_call *call);

    /* These may change after the survey. */
    uint64_t watched_launch; /* 0, a launch's number, or SCRIPT_WATCH_ALL */
    const char *build_root;  /* see build_tree_new() */
    bool from_source;        /* in place of each binary whose source the trace has */
    bool is_foreign;         /* the platform is another than the recorded one */
    bool wants_params;       /* build so that drivers describe the kernels' parameters */
};

#define SCRIPT_WATCH_ALL UINT64_MAX

/* Of a trace. */
struct plan {
    const char *path;    /* borrowed */
    GPtrArray *surveys;  /* in the order in which the processes started */
    GHashTable *origins; /* a binary's digest, as GBytes, to its struct origin */
};

/* Says why if the trace cannot be replayed. Call plan_finish() either way. */
bool plan_init(struct plan *plan, const char *path, const struct script_options *options);
/* Only lists the processes, which need not have data; for script_survey(). */
bool plan_init_blank(struct plan *plan, const char *path);
void plan_finish(struct plan *plan);

/* NULL if there is none. */
struct recorded_root *survey_root(const struct survey *survey, uint64_t handle);
