/* What a function and its parameters mean to the rules, worked out once from its description. */
#pragma once

#include "api/role.h"
#include "trace/side.h"

struct plan {
    enum role role;
    uint32_t inputs; /* a bit for each parameter that can name objects or allocations */
    struct side source, target;
    /* Positions of parameters, or -1. */
    int8_t events, answer, flags, map_flags, mapped, callback, semaphores, command_buffer;
    bool is_known;
    bool is_plain_count; /* retains or releases an object, and means nothing else */
    bool is_marker;      /* waits for all before it, unless it is given events */
    bool is_barrier;     /* all after it wait for it */
    bool is_opaque;      /* may write the memory that it names, at a time or in a way that we do not follow */
};

extern struct plan plans[API_FUNCTION_COUNT + 1];
const struct plan *plan_make(const struct api_function *function);

static inline const struct plan *plan_of(const struct api_function *function)
{
    return LIKELY(plans[function->id].is_known) ? &plans[function->id] : plan_make(function);
}
