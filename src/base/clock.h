/* CLOCK_MONOTONIC in nanoseconds, read more cheaply than clock_gettime() does.
 *
 * Where the kernel itself keeps time by the processor's counter, we scale that counter. All threads use
 * one scale for the same millisecond, and a new scale never starts before the last one ended, so a time
 * that was read later is never smaller, whichever thread reads it. */
#pragma once

#include "base/words.h"

#include <stdbool.h>
#include <time.h>

/* A thread's copy of the scale. Zeros are a valid start. */
struct clock {
    uint64_t first_tick, ticks; /* where the scale applies */
    uint64_t first_ns;
    uint64_t ns_per_tick; /* times 2^32 */
};

static inline uint64_t clock_read_ns(clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Call once, before other threads read the clock, and again in the child of a fork. */
void clock_init(void);

uint64_t clock_renew(struct clock *clock);

/* With `ordered`, the time is no earlier than anything that this thread has seen another one do;
 * without, the processor may read the counter ahead of earlier loads. */
ALWAYS_INLINE uint64_t clock_now_ns(struct clock *clock, bool ordered)
{
#ifdef __x86_64__
    if (LIKELY(clock->ticks)) {
        if (ordered)
            __builtin_ia32_lfence();
        uint64_t ticks = __builtin_ia32_rdtsc() - clock->first_tick;
        if (LIKELY(ticks < clock->ticks))
            return clock->first_ns + (ticks * clock->ns_per_tick >> 32);
    }
#else
    (void)ordered;
#endif
    return clock_renew(clock);
}
