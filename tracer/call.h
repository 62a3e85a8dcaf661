/* One call on its way through the tracer. */
#pragma once

#include "api/info.h"
#include "tracer/guest.h"
#include "tracer/recording.h"

#include <limits.h>

/* What our stand-ins for outputs hold until the driver writes them. */
#define CALL_UNSET_ERRCODE INT_MAX
#define CALL_UNSET_EVENT ((cl_event)&recording)

/* What one of our entry points stands for. */
struct binding {
    void *target;
    const union api_dispatch *next;
};

struct call {
    const struct api_function *function;
    const struct binding *binding;
    api_invoker invoke;
    const uint64_t *args;          /* as the program passed them */
    uint64_t sent[API_MAX_FIELDS]; /* as the driver gets them */
    struct thread *thread;
    struct level *level; /* NULL if the call is not recorded */
    struct guest guest;
    int program_errno;
    bool needs_times; /* a listener does not */

    uint64_t result;
    cl_int status;
    uint64_t start_ns, end_ns;

    /* Outputs that the driver writes here, so that we get them whether or not the program asked. */
    cl_int errcode;
    cl_event event;
    uint64_t written;

    struct closure *closure;
    uint64_t times;     /* the offset of the slot for its device times */
    struct blob hooked; /* the API_HOOKED field */
    struct blob facts;
};

/* Does what tables cannot say. It calls call_forward(), or call_answer() in the driver's place. */
typedef void (*call_hook)(struct call *call);

uint64_t call_run(enum api_function_id id, const struct binding *binding, const uint64_t *args);
uint64_t call_run_with_extras(enum api_function_id id, const struct binding *binding, const uint64_t *args,
                              enum recording_mode mode);

/* Passes `sent` to the driver; sets result, status and end_ns. May be called again. */
void call_forward(struct call *call);

void call_answer(struct call *call, cl_int status);

/* One of the addresses that a function with a `freed` parameter frees. Returns false past the last. */
bool call_freed_address(struct call *call, uint64_t index, uint64_t *address);

/* Also true for an allocation that has no status and gave NULL. */
ALWAYS_INLINE bool call_has_failed(const struct call *call, const struct api_function *function)
{
    return call->status != CL_SUCCESS || (api_fails_by_null(function) && !call->result);
}

ALWAYS_INLINE bool call_has_event(const struct call *call)
{
    return call->status == CL_SUCCESS && call->event && call->event != CALL_UNSET_EVENT;
}

static inline const cl_icd_dispatch *call_next(const struct call *call)
{
    return &call->binding->next->cl;
}

static inline void *call_pointer(const struct call *call, int param)
{
    return word_pointer(call->args[param]);
}

/* The last three parameters of a query. */
static inline struct info_query call_query(const struct call *call)
{
    const uint64_t *last = &call->sent[call->function->param_count - 3];
    return (struct info_query){last[0], word_pointer(last[1]), word_pointer(last[2])};
}
