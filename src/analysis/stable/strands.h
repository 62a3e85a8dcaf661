/* A trace in an order that no scheduler chose: a strand of steps for each thread, and one for a process's callbacks,
 * which drivers make on any thread and in any order. Repeated polls are left out. */
#pragma once

#include "analysis/filter.h"
#include "analysis/printer.h"
#include "analysis/stable/spool.h"
#include "analysis/stable/step.h"

enum strand_role { STRAND_MAIN, STRAND_THREAD, STRAND_CALLBACKS };

struct strand {
    enum strand_role role;
    uint32_t index;  /* among all strands of the trace */
    uint32_t age;    /* rises with the time at which its thread was made */
    uint32_t number; /* from 1, within its process; set by strands_settle() */
    struct tape *tape;
    uint64_t count;
    uint64_t shapes, kinds, first_shape, first_kind; /* hashes of its steps */
    uint32_t *object_counts;                         /* for each type; or NULL */
};

struct strand_group {
    const struct trace_process *process;
    GPtrArray *strands; /* the main thread's is first; after strands_settle(), that of the callbacks is last */
    uint64_t count, shapes;

    struct strand *callbacks;
    GHashTable *threads;
};

struct strand_options {
    const struct filter *filter;
    /* With the text, a mention's place is the index of the strand that made the object, and its number counts the
     * objects of that type there. Without, places are reused and as few as the live objects, and numbers tell their
     * tenants apart. */
    bool keeps_text;
    bool joins_threads; /* all of a process's calls but its callbacks are one strand */
};

struct strands {
    struct strand_options options;
    GPtrArray *groups; /* one for each process, by start */
    GPtrArray *all;
    struct spool spool;

    GHashTable *by_process;
    struct strand_thread *last_thread;
    struct printer printer;
    struct blob record;
    GArray *free_places;
    uint32_t place_count, object_count;
    GPtrArray *visits; /* calls into the program that are yet to be sorted */
    size_t visit_bytes;
    uint64_t batch;
};

/* Objects of the trace's reader refer to it, so finish that first, or read it to its end. */
void strands_init(struct strands *strands, const GPtrArray *processes, struct strand_options options);
void strands_finish(struct strands *strands);

void strands_add(struct strands *strands, const struct trace_call *call, uint64_t origin_ns);

/* After the last call. Orders each group's strands by what they hold, and then by age. */
void strands_settle(struct strands *strands);

/* Its file name, without the folder. */
const char *strand_group_program(const struct strand_group *group);
