#include "tracer/thread.h"

#include "tracer/recording.h"

#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

_Thread_local struct thread this_thread;

static pthread_key_t end_of_thread;
static struct level *pool;

static void give_up_call(struct level *level)
{
    if (level->in_flight)
        trace_stream_abandon(&level->stream);
    level->in_flight = NULL;
}

/* A later destructor that makes a call takes a level again, and sets the key again. */
static void return_levels(void *thread_data)
{
    struct thread *thread = thread_data;
    pthread_mutex_lock(&recording.lock);
    for (struct level *level = NULL; (level = thread->first);) {
        thread->first = level->inner;
        give_up_call(level);
        level->inner = pool;
        pool = level;
    }
    pthread_mutex_unlock(&recording.lock);
}

void thread_leave_calls(void)
{
    for (struct level *level = this_thread.first; level; level = level->inner)
        give_up_call(level);
    this_thread.callback_depth = 0;
}

void thread_init(void)
{
    pthread_key_create(&end_of_thread, return_levels);
}

void thread_forget(void)
{
    /* Calls in flight on this thread still come back to their levels. */
    for (struct level *level = this_thread.first; level; level = level->inner) {
        trace_stream_abandon(&level->stream);
        level->stream.writer = NULL;
        level->notes = NULL;
    }
    this_thread.first = NULL;
    pool = NULL;
}

/* For the first thread, libc would read all of /proc/self/maps. The kernel starts it with 128 KiB of stack, and puts
 * AT_RANDOM's bytes near their top. */
static bool find_top_of_stack(struct thread *thread)
{
    enum { CERTAIN_BYTES = 96 << 10 };
    uintptr_t high = getauxval(AT_RANDOM);
    if (high - (uintptr_t)__builtin_frame_address(0) >= CERTAIN_BYTES)
        return false;
    thread->stack_low = high - CERTAIN_BYTES;
    thread->stack_high = high;
    return thread->knows_only_top = true;
}

void thread_find_stack(struct thread *thread)
{
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = 0;
    thread->knows_only_top = false;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    thread->stack_low = (uintptr_t)low;
    thread->stack_high = (uintptr_t)low + size;
}

static struct level *make_level(struct trace_writer *writer, uint64_t now_ns)
{
    struct level *level = calloc(1, sizeof *level + (recording.data ? sizeof *level->notes : 0));
    if (!level && writer)
        trace_writer_stop(writer, "out of memory");
    if (!level || !writer)
        return level;
    trace_stream_init(&level->stream, writer, now_ns);
    if (recording.data) {
        level->notes = (struct trace_stream *)(level + 1);
        trace_stream_init(level->notes, writer, now_ns);
    }
    return level;
}

static struct level *take_level(struct thread *thread, uint32_t depth)
{
    struct trace_writer *writer = recording_writer();
    if (!writer && !recording.listens)
        return NULL;
    pthread_mutex_lock(&recording.lock);
    struct level *level = pool;
    pool = level ? level->inner : NULL;
    pthread_mutex_unlock(&recording.lock);
    if (!level && !(level = make_level(writer, clock_now_ns(&thread->clock, true))))
        return NULL;
    level->inner = NULL;
    trace_stream_assign(&level->stream, (uint32_t)gettid(), depth);
    if (level->notes)
        trace_stream_assign(level->notes, level->stream.tid, depth);
    if (!thread->stack_high && !find_top_of_stack(thread))
        thread_find_stack(thread);
    pthread_setspecific(end_of_thread, thread);
    return level;
}

/* A call that a longjmp() or an exception has left has its frame below ours. */
static bool was_left(const struct thread *thread, const struct level *level, uintptr_t frame)
{
    return level->frame >= thread->stack_low && level->frame <= frame && frame < thread->stack_high;
}

/* A looked-up function may be the loader's own, which comes through us again, and a driver may build one
 * command on another through its patched table. A call of the program's own has a callback in between. */
static bool is_echo_of(const struct api_function *outer, const struct api_function *function)
{
    return outer && !outer->is_callback && (outer->id == function->id || (outer->event >= 0 && function->event >= 0));
}

struct level *thread_find_level(const struct api_function *function, uintptr_t frame, bool *is_echo)
{
    struct thread *thread = &this_thread;
    struct level **link = &thread->first;
    const struct api_function *outer = NULL;
    uint32_t depth = 0;
    for (; *link && (*link)->in_flight && !was_left(thread, *link, frame); link = &(*link)->inner, depth++)
        outer = (*link)->in_flight;
    *is_echo = is_echo_of(outer, function);
    if (*is_echo)
        return NULL;
    for (struct level *level = *link; level && level->in_flight; level = level->inner)
        give_up_call(level);
    if (!*link)
        *link = take_level(thread, depth);
    return *link;
}
