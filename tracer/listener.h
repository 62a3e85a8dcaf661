/* Gives each call to a listener, in the calling thread and with the values that a trace would hold. It needs no file,
 * and the recording's filters do not apply. */
#pragma once

#include "trace/value.h"

/* The values are copies, and last until the listener's end() returns. */
struct heard_call {
    enum api_function_id function; /* each library has its own copy of the rows */
    uint32_t tid, depth;
    cl_int status;
    struct trace_value reason;
    struct trace_value values[API_MAX_FIELDS];

    /* The listener's own, from begin() to end(). */
    uint64_t seq, stack, mark;
};

/* No lock is held. Neither may call OpenCL. */
struct listener {
    void (*begin)(struct heard_call *call); /* the outputs are zeros */
    void (*end)(struct heard_call *call);   /* before the program sees the result; never, if a longjmp() leaves it */
};

/* The listener must last. NULL ends the listening, though calls in flight still come to their end(). */
void listener_set(const struct listener *listener);
