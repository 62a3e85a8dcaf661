/* Puts a device's times on the host's clock. Few drivers can tell the offset, so we infer it: a command is
 * stamped QUEUED during its enqueue call, and has ended by the time that we see it complete. */
#pragma once

#include "trace/format.h"

/* What a device does when asked for times on a queue without profiling. */
enum refusal { NOT_TRIED, REFUSES, ANSWERS_ANYWAY };

struct device_clock {
    cl_device_id device;
    _Atomic enum refusal refusal;
    bool is_known;
    uint64_t offset_ns; /* host minus device, modulo 2^64 */
};

/* On the host's clock. */
struct device_bounds {
    uint64_t call_start_ns, call_end_ns, seen_complete_ns;
};

void device_clock_convert(struct device_clock *clock, struct device_bounds bounds, struct trace_times *times);
