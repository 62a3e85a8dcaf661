#include "base/lock.h"

#include "base/clock.h"

#include <errno.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <unistd.h>

/* To withdraw the favour costs about as much as this many turns save. */
enum { STREAK_FOR_FAVOUR = 1024, PAUSE_NS = 20000, DRAIN_NS = 10000000, SECOND_NS = 1000000000 };

#ifdef __SANITIZE_THREAD__
bool lock_needs_mutexes(void)
{
    return false;
}
#else
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the sanitizer's own name */
__attribute__((weak, visibility("default"))) void __tsan_init(void);

bool lock_needs_mutexes(void)
{
    return __tsan_init != NULL;
}
#endif

void lock_allow_favour(struct lock *lock)
{
    int saved_errno = errno;
    /* With several threads, to register takes the kernel many milliseconds. */
    lock->may_favour = __libc_single_threaded && !lock_needs_mutexes() &&
                       syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
    errno = saved_errno;
}

/* Unlike a sleep, this is no point at which a thread can be cancelled. Nothing wakes it but a signal. */
static void pause_while(_Atomic uint32_t *flag)
{
    syscall(SYS_futex, flag, FUTEX_WAIT_PRIVATE, true, &(struct timespec){0, PAUSE_NS});
}

/* Makes the favourite's flag visible. A sandbox may have been entered since we registered: then we wait for far longer
 * than a processor holds a store back, and favour no more. */
static void fence_favourite(struct lock *lock)
{
    if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0)
        return;
    lock->may_favour = false;
    _Atomic uint32_t raised = true;
    for (uint64_t end_ns = clock_read_ns(CLOCK_MONOTONIC) + DRAIN_NS; clock_read_ns(CLOCK_MONOTONIC) < end_ns;)
        pause_while(&raised);
}

/* Needs the mutex. Returns false if the favourite is still inside at that time. */
static bool withdraw_favour(struct lock *lock, uint64_t end_ns)
{
    if (!lock->is_by_favour)
        return true;
    int saved_errno = errno;
    lock->favoured = NULL;
    if (lock->favourite != __builtin_thread_pointer())
        fence_favourite(lock);
    bool is_inside = false;
    while ((is_inside = lock->is_inside) && clock_read_ns(CLOCK_MONOTONIC) < end_ns)
        pause_while(&lock->is_inside);
    errno = saved_errno;
    if (is_inside)
        return false;
    lock->is_by_favour = false;
    lock->streak = 0;
    return true;
}

static void set_owner(struct lock *lock, void *thread)
{
    atomic_store_explicit(&lock->owner, thread, memory_order_relaxed);
}

void lock_take_mutex(struct lock *lock)
{
    void *self = __builtin_thread_pointer();
    if (lock->favourite == self)
        atomic_store_explicit(&lock->is_inside, false, memory_order_release);
    if (atomic_load_explicit(&lock->owner, memory_order_relaxed) != self)
        pthread_mutex_lock(&lock->mutex);
    set_owner(lock, self);
    withdraw_favour(lock, UINT64_MAX);
}

void lock_give_mutex(struct lock *lock)
{
    set_owner(lock, NULL);
    pthread_mutex_unlock(&lock->mutex);
}

/* There is only ever one favourite, since a former one may be about to raise the flag. */
void lock_take_slowly(struct lock *lock)
{
    void *self = __builtin_thread_pointer();
    lock_take_mutex(lock);
    lock->streak = lock->last_thread == self ? lock->streak + 1 : 0;
    lock->last_thread = self;
    if (lock->streak < STREAK_FOR_FAVOUR || !lock->may_favour || (lock->favourite && lock->favourite != self))
        return;
    lock->is_by_favour = true;
    lock->is_inside = true;
    lock->favoured = lock->favourite = self;
    lock_give_mutex(lock);
}

bool lock_take_within(struct lock *lock, unsigned seconds)
{
    uint64_t end_ns = clock_read_ns(CLOCK_MONOTONIC) + (uint64_t)seconds * SECOND_NS;
    if (pthread_mutex_timedlock(&lock->mutex, &(struct timespec){.tv_sec = time(NULL) + seconds}) != 0)
        return false;
    if (withdraw_favour(lock, end_ns))
        return true;
    pthread_mutex_unlock(&lock->mutex);
    return false;
}

void lock_wait(struct lock *lock, pthread_cond_t *condition, uint64_t end_ns)
{
    if (!lock->is_by_favour) {
        set_owner(lock, NULL);
        if (end_ns)
            pthread_cond_clockwait(condition, &lock->mutex, CLOCK_MONOTONIC,
                                   &(struct timespec){(time_t)(end_ns / SECOND_NS), (long)(end_ns % SECOND_NS)});
        else
            pthread_cond_wait(condition, &lock->mutex);
        set_owner(lock, __builtin_thread_pointer());
    }
    lock_take_mutex(lock);
}
