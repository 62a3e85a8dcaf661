#include "tracer/device_clock.h"

static bool is_before(uint64_t a_ns, uint64_t b_ns)
{
    return (int64_t)(a_ns - b_ns) < 0;
}

void device_clock_convert(struct device_clock *clock, struct device_bounds bounds, struct trace_times *times)
{
    if (times->start_ns == 0 || times->end_ns == 0 || is_before(times->end_ns, times->start_ns)) {
        times->queued_ns = times->submit_ns = times->start_ns = times->end_ns = 0;
        return;
    }
    /* Some drivers leave the first two at 0, or stamp them on another clock. The start then stands in for
     * them: it too is no earlier than the call, but it may be any time after. */
    bool has_queued = times->queued_ns != 0 && !is_before(times->start_ns, times->queued_ns);
    if (!has_queued)
        times->queued_ns = times->start_ns;
    if (is_before(times->submit_ns, times->queued_ns) || is_before(times->start_ns, times->submit_ns))
        times->submit_ns = times->queued_ns;

    uint64_t least = bounds.call_start_ns - times->queued_ns;
    uint64_t most = bounds.seen_complete_ns - times->end_ns;
    if (has_queued && is_before(bounds.call_end_ns - times->queued_ns, most))
        most = bounds.call_end_ns - times->queued_ns;
    /* The least move that fits this command: it closes in on the true offset, and follows drift. */
    if (clock->is_known && is_before(most, clock->offset_ns))
        clock->offset_ns = most;
    if (!clock->is_known || is_before(clock->offset_ns, least))
        clock->offset_ns = least;
    clock->is_known = true;

    times->queued_ns += clock->offset_ns;
    times->submit_ns += clock->offset_ns;
    times->start_ns += clock->offset_ns;
    times->end_ns += clock->offset_ns;
}
