#include "base/clock.h"

#include "base/files.h"

#ifdef __x86_64__

#include <pthread.h>

enum {
    SCALE_NS = 1000000,   /* how long a scale applies, and how long we watch before making the first */
    EXACT_TICKS = 1000,   /* a sample that took longer was interrupted */
    RESTART_NS = 1 << 30, /* the rate is measured over about this long, so it follows NTP */
};

struct sample {
    uint64_t tick, ns;
};

static bool counter_usable;
static uint64_t watch_until_ns;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sample origin;
static uint64_t rate; /* nanoseconds for a tick, times 2^32 */
static struct clock shared;

static uint64_t read_counter(void)
{
    __builtin_ia32_lfence();
    return __builtin_ia32_rdtsc();
}

static struct sample take_sample(void)
{
    for (int tries = 1;; tries++) {
        uint64_t before = read_counter();
        uint64_t ns = clock_read_ns(CLOCK_MONOTONIC);
        uint64_t ticks = read_counter() - before;
        if (ticks < EXACT_TICKS || tries == 8)
            return (struct sample){before + ticks / 2, ns};
    }
}

void clock_init(void)
{
    char source[16];
    file_read_start("/sys/devices/system/clocksource/clocksource0/current_clocksource", source, sizeof source);
    counter_usable = strcmp(source, "tsc\n") == 0;
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    if (counter_usable && !origin.ns) {
        origin = take_sample();
        watch_until_ns = origin.ns + SCALE_NS;
    }
}

/* Measures the counter against the clock, over the time since `origin`. */
static void measure_rate(struct sample now)
{
    uint64_t elapsed_ns = now.ns - origin.ns;
    if (elapsed_ns < SCALE_NS)
        return;
    double measured = (double)elapsed_ns * 0x1p32 / (double)(now.tick - origin.tick);
    /* Across a suspend the counter jumps and the clock does not. The rate from before still holds. */
    bool jumped = rate && (measured < 0.99 * (double)rate || measured > 1.01 * (double)rate);
    if (!jumped)
        rate = word_max((uint64_t)measured, 1);
    if (jumped || elapsed_ns > RESTART_NS)
        origin = now;
}

static void make_scale(void)
{
    uint64_t ended_ns = shared.first_ns + (shared.ticks * shared.ns_per_tick >> 32);
    struct sample now = take_sample();
    measure_rate(now);
    shared.first_tick = now.tick;
    shared.first_ns = word_max(now.ns, ended_ns);
    shared.ticks = ((uint64_t)SCALE_NS << 32) / rate;
    /* If the last scale ran ahead of the clock, this one runs slower to meet it. */
    uint64_t ahead_ns = word_min(shared.first_ns - now.ns, SCALE_NS / 2);
    shared.ns_per_tick = ((SCALE_NS - ahead_ns) << 32) / shared.ticks;
}

uint64_t clock_renew(struct clock *clock)
{
    uint64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
    if (!counter_usable || now_ns < watch_until_ns)
        return now_ns;
    pthread_mutex_lock(&lock);
    uint64_t ticks = read_counter() - shared.first_tick;
    if (ticks >= shared.ticks) {
        make_scale();
        ticks = 0;
    }
    *clock = shared;
    pthread_mutex_unlock(&lock);
    return clock->first_ns + (ticks * clock->ns_per_tick >> 32);
}

#else

void clock_init(void)
{
}

uint64_t clock_renew(struct clock *clock)
{
    (void)clock;
    return clock_read_ns(CLOCK_MONOTONIC);
}

#endif
