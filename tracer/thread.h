/* What the tracer keeps for each thread. */
#pragma once

#include "base/clock.h"
#include "trace/stream.h"
#include "tracer/queues.h"

/* A thread has one level for the calls that it makes directly, and one more for each depth of calls made
 * inside those: callbacks, and what they call. When the thread ends, another takes its levels over. */
struct level {
    const struct api_function *in_flight;
    uintptr_t frame;     /* of that call */
    struct level *inner; /* or, in the pool, the next free level */
    uint64_t *known_stacks;
    struct trace_stream stream;
    struct trace_stream *notes; /* with --data; apart from the calls, so that a note can be dated back */
    size_t reason_size;         /* these two mean something only if the call in flight has failed or met a rule */
    char reason[512];
    struct blob heard_inputs; /* for the listener */
};

struct thread {
    struct level *first;
    uintptr_t stack_low, stack_high;
    struct clock clock;
    struct queue_memo last_queue;
    unsigned callback_depth; /* how many of the driver's callbacks it is inside */
    uintptr_t passing_frame; /* under fault rules, of the call that is with the driver; 0 in the program's code */
    bool knows_only_top;     /* of its stack, until a call comes from further down */
    bool is_probing;         /* the driver is answering us, not the program */
    bool is_capturing;       /* it holds the lock of tracer/data */
};

extern _Thread_local struct thread this_thread;

/* In a shared library each use of this_thread is a call, which the compiler repeats rather than keep a register. */
ALWAYS_INLINE struct thread *thread_self(void)
{
    struct thread *thread = &this_thread;
    __asm__("" : "+r"(thread));
    return thread;
}

void thread_init(void);

/* Asks libc for the bounds of this thread's stack. */
__attribute__((cold)) void thread_find_stack(struct thread *thread);

/* In the child of a fork: drops every level, since the file is the parent's. */
void thread_forget(void);

/* Forgets this thread's calls in flight, which a longjmp() must have left. */
void thread_leave_calls(void);

/* The level for a call that is not simply the first on an idle thread; NULL if it cannot be recorded.
 * Sets *is_echo if it is the call in flight arriving again, through a second of our entry points. */
struct level *thread_find_level(const struct api_function *function, uintptr_t frame, bool *is_echo);
