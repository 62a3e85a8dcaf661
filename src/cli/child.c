#include "cli/child.h"

#include "base/files.h"
#include "base/problem.h"
#include "base/words.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DRIVER_SECONDS = 120 };

static volatile pid_t program;
static char last_name[PROCESS_NAME_BYTES];

/* A signal does not say whether it was sent to us or to our whole group, where the program has got it already.
 * So one more member of the group, with all signals blocked, tells us whether it has that signal too. */
static int witness = -1;

static void start_witness(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    if (fork() != 0) {
        close(ends[1]);
        witness = ends[0];
        return;
    }
    prctl(PR_SET_NAME, "signal-witness");
    dup2(ends[1], STDIN_FILENO);
    close_range(STDIN_FILENO + 1, ~0U, 0);
    for (unsigned char number = 0; read(STDIN_FILENO, &number, 1) == 1;) {
        sigset_t one;
        sigemptyset(&one);
        sigaddset(&one, number);
        write(STDIN_FILENO, &(bool){sigtimedwait(&one, NULL, &(struct timespec){0}) == number}, 1);
    }
    _exit(0);
}

static void pass_on(int number, siginfo_t *info, void *context)
{
    (void)context;
    int saved_errno = errno;
    bool was_to_group = false;
    if (write(witness, &(unsigned char){number}, 1) == 1)
        read(witness, &was_to_group, 1);
    if (program > 0 && !was_to_group && (info->si_code > 0 || info->si_pid != program))
        kill(program, number);
    errno = saved_errno;
}

static void handle_signals(struct sigaction action)
{
    static const int numbers[] = {SIGHUP, SIGINT,  SIGQUIT,   SIGABRT, SIGUSR1,  SIGUSR2, SIGALRM, SIGTERM,
                                  SIGURG, SIGXCPU, SIGVTALRM, SIGPROF, SIGWINCH, SIGIO,   SIGPWR};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaction(numbers[i], &action, NULL);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaction(number, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
}

void child_keep_signals(void)
{
    handle_signals((struct sigaction){.sa_handler = SIG_DFL});
}

/* If we were started with SIGCHLD ignored, so is the program; but we need its status. */
static struct sigaction reset_sigchld(void)
{
    static struct sigaction inherited;
    static bool is_saved;
    if (!is_saved)
        sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited);
    is_saved = true;
    return inherited;
}

void child_become(char **argv)
{
    execvp(argv[0], argv);
    message("cannot run %s: %m", argv[0]);
    _exit(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE);
}

pid_t child_start_program(char **argv)
{
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &mask);
    struct sigaction sigchld = reset_sigchld();
    pid_t parent = getpid();
    start_witness();
    program = fork();
    if (program != 0) {
        handle_signals((struct sigaction){.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART});
        sigprocmask(SIG_SETMASK, &mask, NULL);
        return program;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        raise(SIGKILL);
    sigaction(SIGCHLD, &sigchld, NULL);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    child_become(argv);
}

bool child_wait(pid_t child, bool block, int *status)
{
    siginfo_t end = {0};
    if (child == program &&
        TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)child, &end, WEXITED | WNOWAIT | (block ? 0 : WNOHANG))) == 0) {
        if (end.si_pid == 0)
            return false;
        process_read_name(child, last_name);
    }
    pid_t ended = TEMP_FAILURE_RETRY(waitpid(child, status, block ? 0 : WNOHANG));
    if (ended == program)
        program = 0;
    return ended != 0;
}

const char *child_last_name(void)
{
    return last_name;
}

void child_end_alike(int status)
{
    if (WIFSIGNALED(status)) {
        prctl(PR_SET_DUMPABLE, 0); /* our core file would replace the program's */
        sigset_t one;
        sigemptyset(&one);
        sigaddset(&one, WTERMSIG(status));
        signal(WTERMSIG(status), SIG_DFL);
        sigprocmask(SIG_UNBLOCK, &one, NULL);
        raise(WTERMSIG(status));
    }
    exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

int child_isolate(int (*function)(const void *data), const void *data)
{
    reset_sigchld();
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        alarm(DRIVER_SECONDS);
        int result = function(data);
        fflush(stdout);
        _exit(result);
    }
    int status = 0;
    if (child < 0)
        message("cannot start a process: %m");
    else if (child_wait(child, true, &status) && WIFEXITED(status))
        return WEXITSTATUS(status);
    else if (WTERMSIG(status) == SIGALRM)
        message("the loader or a driver did not answer in %d seconds", DRIVER_SECONDS);
    else
        message("the loader or a driver crashed: %s", strsignal(WTERMSIG(status)));
    return -1;
}
