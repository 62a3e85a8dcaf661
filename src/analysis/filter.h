/* Which calls a reader wants. A call must pass every condition that is set. */
#pragma once

#include "api/function_set.h"
#include "trace/read/call.h"

struct filter {
    const char *only, *skip;
    uint64_t pid, tid;                  /* 0 for any */
    uint32_t rank;                      /* plus 1, as in a header; 0 for any */
    const char *object;                 /* such as buffer#3 */
    const char *kernel;                 /* a glob */
    uint64_t from_ns, to_ns, slower_ns; /* the first two count from the trace's start; 0 for no limit */
    bool failed;

    /* Set by filter_prepare(). */
    bool takes_all;
    struct function_set functions;
    const struct api_type *object_type;
    uint64_t object_number;
};

bool filter_prepare(struct filter *filter, struct problem *problem);
bool filter_parse_rank(const char *text, void *value, struct problem *problem);

/* Only the conditions on the process; and those on the time too. */
bool filter_takes_process(const struct filter *filter, const struct trace_file *file);
bool filter_covers(const struct filter *filter, const struct trace_call *call, uint64_t origin_ns);
bool filter_examine(const struct filter *filter, const struct trace_call *call, uint64_t origin_ns);

static inline bool filter_takes(const struct filter *filter, const struct trace_call *call, uint64_t origin_ns)
{
    return filter->takes_all || filter_examine(filter, call, origin_ns);
}
