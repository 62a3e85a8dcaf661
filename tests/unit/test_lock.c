#include "unit.h"

#include "base/lock.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONG_STREAK = 3000, PATIENCE_SECONDS = 60 };

static struct lock lock = LOCK_INITIALIZER;
static size_t count;

static void take_turns(size_t turns)
{
    for (size_t i = 0; i < turns; i++) {
        lock_take(&lock);
        count++;
        lock_give(&lock);
    }
}

static void *take_a_turn(void *unused)
{
    take_turns(1);
    return unused;
}

static void *take_a_streak(void *unused)
{
    take_turns(LONG_STREAK);
    return unused;
}

static void on_a_thread(void *(*run)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, run, NULL);
    pthread_join(thread, NULL);
}

/* Only a process that has never had a second thread allows the favour. */
static void assert_in_a_child(bool (*holds)(void))
{
    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
        lock_allow_favour(&lock);
        _exit(!holds());
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

static bool count_beside_others(void)
{
    enum { THREADS = 100 };
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        take_turns(LONG_STREAK);
        pthread_create(&thread, NULL, take_a_streak, NULL);
        take_turns(LONG_STREAK);
        pthread_join(thread, NULL);
    }
    return count == (size_t)3 * THREADS * LONG_STREAK;
}

static void no_turn_is_lost_when_the_favour_comes_and_goes(void **state)
{
    (void)state;
    assert_in_a_child(count_beside_others);
}

static bool count_after_a_refusal(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    take_turns(LONG_STREAK);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT_OF(steps), steps}) != 0)
        return false;
    on_a_thread(take_a_turn);
    take_turns(LONG_STREAK);
    return !lock.favoured && count == 2 * LONG_STREAK + 1;
}

static void a_sandbox_that_refuses_the_barrier_ends_the_favour(void **state)
{
    (void)state;
    assert_in_a_child(count_after_a_refusal);
}

static bool go_on_without_giving(void)
{
    for (size_t turns = 0; turns <= LONG_STREAK; turns += LONG_STREAK) {
        take_turns(turns);
        lock_take(&lock);
        if (lock_take_within(&lock, 0))
            return false;
        take_turns(1);
        on_a_thread(take_a_turn);
    }
    return true;
}

static void a_thread_that_jumped_out_can_take_it_again(void **state)
{
    (void)state;
    assert_in_a_child(go_on_without_giving);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_turn_is_lost_when_the_favour_comes_and_goes),
        cmocka_unit_test(a_sandbox_that_refuses_the_barrier_ends_the_favour),
        cmocka_unit_test(a_thread_that_jumped_out_can_take_it_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
