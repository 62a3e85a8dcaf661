/* The mock platform. One lock guards all of its state. An entry point holds it throughout, except while it waits,
 * runs the program's code, or has a helper process work. */
#pragma once

#include "api/api.h"
#include "api/info.h"
#include "base/lock.h"
#include "base/settings.h"
#include "base/words.h"

#include <pthread.h>

struct platform;
struct device;
struct context;
struct queue;
struct mem;
struct sampler;
struct program;
struct kernel;
struct event;

/* The last three parameters of a command. */
struct order {
    cl_uint count;
    const cl_event *list;
    cl_event *event_ret;
};

#include "api/mock_functions.h"

/* Returns from the function unless the step succeeds. It is the one macro here that hides a jump. */
#define TRY(step)                                                                                                      \
    do {                                                                                                               \
        cl_int step_status = (step);                                                                                   \
        if (UNLIKELY(step_status != CL_SUCCESS))                                                                       \
            return step_status;                                                                                        \
    } while (0)

#define REPLY(query, type, value) info_reply(query, &(type){value}, sizeof(type))

enum { REASON_BYTES = 512 };

/* The call that this thread is in. */
struct mock_call {
    enum api_function_id function;
    const void *context; /* the handle of the context to tell of errors, which may have gone since; or NULL */
    struct notice *first_notice, *last_notice;
    bool is_notifying;
    char reason[REASON_BYTES]; /* of the last rejection */
};

extern _Thread_local struct mock_call mock_own_call;
/* That of the thread which has the lock. Each use of a thread-local variable costs a library a function call. */
extern struct mock_call *mock_call;
extern struct lock mock_lock;
extern struct settings mock_settings;
extern const union api_dispatch mock_table;

/* Reads the settings and makes the platforms, the first time. Call it without the lock. */
void mock_start(void);

/* Around anything slow, and around the program's own code, which may make calls of its own. */
void mock_unlock(struct mock_call *saved);
void mock_relock(const struct mock_call *saved);
extern size_t mock_unlocked_count; /* of the threads that are between the two */

/* Makes the callbacks that have become due on this thread. Drops the lock around each. */
void mock_notify(void);

/* See watchdog.c. */
extern bool mock_is_watched;
void mock_note_call(void);

ALWAYS_INLINE void mock_enter(enum api_function_id function)
{
    lock_take(&mock_lock);
    struct mock_call *call = mock_call = &mock_own_call;
    call->function = function;
    call->context = NULL;
    call->reason[0] = '\0';
    if (UNLIKELY(mock_is_watched))
        mock_note_call();
}

ALWAYS_INLINE void mock_leave(void)
{
    /* Inside a callback, the loop that made it goes on to the new ones, so chains of them do not nest. */
    if (UNLIKELY(mock_call->first_notice) && !mock_call->is_notifying)
        mock_notify();
    lock_give(&mock_lock);
}

/* Gives the reason to the context's callback, to the tracer and, with --explain, to stderr. */
void mock_explain(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

#define reject(status, ...) (mock_explain(__VA_ARGS__), (cl_int)(status))

static inline cl_int mock_unsupported(void)
{
    return reject(CL_INVALID_OPERATION, "the mock does not have this function");
}

static inline cl_int reject_memory(void)
{
    return reject(CL_OUT_OF_HOST_MEMORY, "the host is out of memory");
}

/* Explains a failed info_reply(), and a query that the object does not know. */
cl_int mock_finish_query(cl_int status, cl_uint name, struct info_query query);

enum { UNKNOWN_QUERY = 1 };

/* Of an object that `count` others would be above. They let go of one another by recursion. */
static inline cl_int mock_check_depth(size_t count)
{
    enum { DEEPEST = 256 };
    return count <= DEEPEST
               ? CL_SUCCESS
               : reject(CL_OUT_OF_RESOURCES, "the mock makes at most %d objects from one another in a row", DEEPEST);
}
