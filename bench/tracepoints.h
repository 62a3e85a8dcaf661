/* clSetKernelArg as two LTTng tracepoints, the way that THAPI records a call. LTTng includes this file several
 * times, so it cannot have an ordinary guard. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "bench/tracepoints.h"

#if !defined(BENCH_TRACEPOINTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define BENCH_TRACEPOINTS_H

#include <lttng/tracepoint.h>

/* clang-format off */
LTTNG_UST_TRACEPOINT_EVENT(bench, set_arg_entry,
    LTTNG_UST_TP_ARGS(const void *, kernel, unsigned, index, size_t, size, const uint8_t *, value),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_integer_hex(uintptr_t, kernel, (uintptr_t)kernel)
                        lttng_ust_field_integer(unsigned, index, index)
                        lttng_ust_field_sequence(uint8_t, value, value, size_t, size)))
LTTNG_UST_TRACEPOINT_EVENT(bench, set_arg_exit,
    LTTNG_UST_TP_ARGS(int, status),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(int, status, status)))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
