/* Makes the trace that babeltrace2 reads. Usage: tracepoints COUNT. Prints nanoseconds a call. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "bench/tracepoints.h"

#include "bench/stopwatch.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    unsigned count = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 1;
    double begin = stopwatch_ns();
    for (unsigned i = 0; i < count; i++) {
        lttng_ust_tracepoint(bench, set_arg_entry, argv, 2, sizeof i, (const uint8_t *)&i);
        lttng_ust_tracepoint(bench, set_arg_exit, 0);
    }
    printf("%.1f\n", (stopwatch_ns() - begin) / count);
    return 0;
}
