#include "replay/attempt.h"

#include "base/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { QUIET_MS = 1000, PROGRESS_MS = 200 };

struct board *attempt_new_board(void)
{
    void *board = mmap(NULL, sizeof(struct board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return board == MAP_FAILED ? NULL : board;
}

void attempt_free_board(struct board *board)
{
    munmap(board, sizeof *board);
}

char *attempt_make_scratch(const char *pattern)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *made = g_dir_make_tmp(pattern, &error);
    if (!made)
        message("cannot make a scratch folder: %s", error->message);
    return made ? g_canonicalize_filename(made, NULL) : NULL;
}

G_NORETURN static void be_child(const struct run_order *order, struct board *board, const sigset_t *mask)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    /* The kernels have printed once already. */
    if (run_looks_again(order->kind) || order->is_repeat)
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    /* What the recorded sources lack on this driver is not what the user asked about. */
    if (order->kind == RUN_ORIGINAL)
        dup2(STDOUT_FILENO, STDERR_FILENO);
    run_play(order, board);
    board->has_ended = true;
    fflush(stdout);
    _exit(0); /* drivers may wait, in their exit handlers, for commands that the program abandoned */
}

static void show_progress(const struct run_order *order, const struct board *board)
{
    const struct survey *survey = order->survey;
    uint64_t first = survey->numbering->len ? g_array_index(survey->numbering, struct renumbering, 0).seq : 1;
    uint64_t seq = MAX(board->seq, first);
    fprintf(stderr, "\r\033[K%s %.30s: call %" PRIu64 " of %" PRIu64 ", %.0f%%",
            run_looks_again(order->kind) ? "looking again at" : "replaying", survey->title, seq, survey->last_seq,
            100.0 * (double)(seq - first) / (double)MAX(survey->last_seq - first, 1));
}

/* Returns a signal that asks us to end, or 0. */
static int watch(pid_t child, const sigset_t *awaited, const struct run_order *order, const struct board *board,
                 int *status)
{
    bool is_shown = false;
    int ending = 0;
    while (waitpid(child, status, WNOHANG) == 0) {
        long wait_ms = is_shown ? PROGRESS_MS : QUIET_MS;
        int signal = sigtimedwait(awaited, NULL, &(struct timespec){wait_ms / 1000, wait_ms % 1000 * 1000000});
        if (signal > 0 && signal != SIGCHLD) {
            ending = signal;
            kill(child, SIGKILL);
        } else if (signal < 0 && isatty(STDERR_FILENO)) {
            show_progress(order, board);
            is_shown = true;
        }
    }
    if (is_shown)
        fputs("\r\033[K", stderr);
    return ending;
}

static void describe_crash(const struct run_order *order, struct board *board, int status)
{
    g_autofree char *how = WIFSIGNALED(status) ? g_strdup_printf("crashed (%s)", strsignal(WTERMSIG(status)))
                                               : g_strdup_printf("exited with %d", WEXITSTATUS(status));
    bool is_in_call = board->function >= 0;
    g_autofree char *text =
        g_strdup_printf("%scall %" PRIu64 "%s%s: the driver or a kernel %s%s\n", is_in_call ? "" : "near ", board->seq,
                        is_in_call ? ", " : "", is_in_call ? api_functions[board->function].name : "", how,
                        board->is_in_unfinished ? ". The recording ends in the same call" : "");
    g_strlcat(board->findings, text, sizeof board->findings);
    board->tally.calls = order->survey->calls;
    board->tally.differences += !board->is_in_unfinished;
    board->verdict = board->tally.differences ? REPLAY_DIFFERS : REPLAY_CLEAN;
    board->doubt.number = 0;
}

void attempt_run(struct run_order order, struct board *board)
{
    memset(board, 0, offsetof(struct board, kernels) + board->kernel_count * sizeof *board->kernels);
    board->function = -1;
    board->verdict = REPLAY_FAILED;
    g_autofree char *scratch = attempt_make_scratch("cltap-replay-XXXXXX");
    if (!scratch)
        return;
    order.scratch = scratch;
    sigset_t awaited;
    sigset_t mask;
    sigemptyset(&awaited);
    for (const int *each = (int[]){SIGCHLD, SIGINT, SIGTERM, SIGHUP, 0}; *each; each++) {
        struct sigaction action;
        if (*each == SIGCHLD || (sigaction(*each, NULL, &action) == 0 && action.sa_handler != SIG_IGN))
            sigaddset(&awaited, *each);
    }
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &awaited, &mask);
    fflush(stdout);
    pid_t child = fork();
    if (child == 0)
        be_child(&order, board, &mask);
    int status = 0;
    if (child < 0)
        message("cannot start a process: %m");
    int ending = child < 0 ? 0 : watch(child, &awaited, &order, board, &status);
    folder_remove(scratch);
    if (ending)
        raise(ending);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    if (child > 0 && !board->has_ended)
        describe_crash(&order, board, status);
}
