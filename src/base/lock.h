/* A mutex that costs its busiest thread no atomic instruction. Those of an ordinary one are a third of a quick call.
 *
 * The first thread that takes it many times in a row becomes its favourite, and from then on only raises a flag.
 * Another thread withdraws the favour, with membarrier() in place of the fence that the favourite leaves out.
 *
 * A thread that takes it while it holds it holds it once. Test frameworks jump out of a crash, and go on. */
#pragma once

#include "base/words.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct lock {
    pthread_mutex_t mutex;
    void *_Atomic favoured;     /* the favourite, or NULL */
    _Atomic uint32_t is_inside; /* only the favourite writes it */

    /* These change under the mutex. */
    bool is_by_favour; /* the favourite may hold it without the mutex */
    bool may_favour;
    uint16_t streak;
    void *_Atomic favourite;
    void *_Atomic owner; /* of the mutex, or NULL */
    void *last_thread;
};

#define LOCK_INITIALIZER                                                                                               \
    {                                                                                                                  \
        .mutex = PTHREAD_MUTEX_INITIALIZER                                                                             \
    }

/* Whether the program has ThreadSanitizer and we do not. It then sees our mutexes but not our atomic variables, and
 * would take for a race whatever only those keep in order. */
bool lock_needs_mutexes(void);

/* Without this it is an ordinary mutex. Call it before any other thread can take the lock. */
void lock_allow_favour(struct lock *lock);

void lock_take_slowly(struct lock *lock);
void lock_give_mutex(struct lock *lock);

ALWAYS_INLINE void lock_take(struct lock *lock)
{
    void *self = __builtin_thread_pointer();
    if (LIKELY(atomic_load_explicit(&lock->favoured, memory_order_relaxed) == self)) {
        atomic_store_explicit(&lock->is_inside, true, memory_order_relaxed);
        atomic_signal_fence(memory_order_seq_cst);
        if (LIKELY(atomic_load_explicit(&lock->favoured, memory_order_acquire) == self))
            return;
        atomic_store_explicit(&lock->is_inside, false, memory_order_release);
    }
    lock_take_slowly(lock);
}

ALWAYS_INLINE void lock_give(struct lock *lock)
{
    if (LIKELY(lock->is_by_favour))
        atomic_store_explicit(&lock->is_inside, false, memory_order_release);
    else
        lock_give_mutex(lock);
}

/* Takes the mutex itself, as is needed before a fork: no thread that the child lacks may have it. */
void lock_take_mutex(struct lock *lock);

/* The same, unless that takes longer. It fails if this very thread holds the lock, as when a signal handler has called
 * exit(). */
bool lock_take_within(struct lock *lock, unsigned seconds);

/* As pthread_cond_wait(), which may also return for no reason. `end_ns` is on CLOCK_MONOTONIC, or 0 for no limit. */
void lock_wait(struct lock *lock, pthread_cond_t *condition, uint64_t end_ns);
