/* Where in the program a call comes from.
 *
 * To unwind takes a microsecond or two, which is fifty times a call on the mock. But the frames between the tracer's
 * and the program's are the same each time that a function is called the same way, and a frame's size follows from its
 * return address. So we unwind once, and from then on check those addresses where they lay and read the one that
 * follows. A whole stack that has been seen lately is recognized in the same way. */
#pragma once

#include "icd/control.h"

#include <glib.h>

enum { CALLERS_MOST_STEPS = 7, CALLERS_RECENT = 1024 };

struct step {
    size_t word; /* above the tracer's frame */
    uintptr_t address;
};

struct route {
    size_t step_count;                     /* 0 while it is not known */
    struct step steps[CALLERS_MOST_STEPS]; /* the last one holds the caller, whichever that is */
};

extern struct route callers_routes[API_FUNCTION_COUNT];
extern uintptr_t callers_recent[CALLERS_RECENT]; /* which have their stacks */

/* `its_stacks` is a process's table of them, and the lock is taken to add to it. */
void callers_init(const struct tracer_control *its_tracer, GHashTable *its_stacks, struct lock *its_lock);

/* Call from within the listener, one thread at a time. Adds the caller, or with `is_whole` its stack, to the table, and
 * returns the key; or 0. */
uint64_t callers_note(enum api_function_id function, uintptr_t frame, bool is_whole);

__attribute__((no_sanitize("address"))) static inline uintptr_t callers_read_stack(const uintptr_t *base, size_t word)
{
    return base[word];
}

ALWAYS_INLINE bool callers_steps_hold(const struct step *steps, size_t count, const uintptr_t *base)
{
    for (const struct step *step = steps; step < steps + count; step++)
        if (callers_read_stack(base, step->word) != step->address)
            return false;
    return true;
}

/* 0 if the call has come another way. */
ALWAYS_INLINE uintptr_t callers_follow_route(enum api_function_id function, const uintptr_t *base)
{
    const struct route *route = &callers_routes[function];
    size_t last = route->step_count - 1;
    return route->step_count && callers_steps_hold(route->steps, last, base)
               ? callers_read_stack(base, route->steps[last].word)
               : 0;
}

/* If so, it is what callers_note() would give for the caller alone. */
ALWAYS_INLINE bool callers_is_recent(uintptr_t caller)
{
    return caller && caller == callers_recent[caller % CALLERS_RECENT];
}
