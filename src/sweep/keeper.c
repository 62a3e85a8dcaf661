#include "sweep/keeper.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/problem.h"
#include "icd/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NS_PER_MS = 1000000,
    GRACE_MS = 250, /* for the processes that the program leaves behind */
    CHECKSUM_BYTES = 64,
};

enum watched { SIGNALS, OUTPUT, ERRORS, INPUT_SOURCE, INPUT_SINK, WATCHED_COUNT };

struct keeper {
    struct run_record *record;
    struct pollfd watched[WATCHED_COUNT];
    pid_t program;
    uint64_t start_ns, deadline_ns;
    bool has_ended, has_children, is_stopped;
    GChecksum *excess; /* of the output that does not fit */
    GString *errors;

    int input_copy;
    char input[PIPE_BUF];
    size_t input_bytes;
};

static void close_watched(struct keeper *keeper, enum watched which)
{
    close(keeper->watched[which].fd);
    keeper->watched[which].fd = -1;
}

static _Noreturn void give_up(const char *what)
{
    message("cannot %s: %m", what);
    _exit(1);
}

/* Returns the program's end. */
static int open_pipe(struct keeper *keeper, enum watched which)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        give_up("make a pipe");
    bool writes = which == INPUT_SINK;
    keeper->watched[which] = (struct pollfd){ends[writes], writes ? 0 : POLLIN, 0};
    fcntl(ends[writes], F_SETFL, O_NONBLOCK);
    return ends[!writes];
}

static void start_program(struct keeper *keeper, const struct run_order *order, const sigset_t *mask)
{
    int input = open(order->input, O_CLOEXEC | (order->saves_input ? O_WRONLY | O_CREAT : O_RDONLY), 0600);
    if (input < 0)
        give_up("open the program's input");
    keeper->input_copy = input;
    if (order->saves_input)
        keeper->watched[INPUT_SOURCE] = (struct pollfd){STDIN_FILENO, POLLIN, 0};
    int streams[] = {order->saves_input ? open_pipe(keeper, INPUT_SINK) : input, open_pipe(keeper, OUTPUT),
                     open_pipe(keeper, ERRORS)};
    keeper->program = fork();
    if (keeper->program < 0)
        give_up("start a process");
    for (int fd = 0; fd < (int)COUNT_OF(streams); fd++) {
        if (keeper->program == 0)
            dup2(streams[fd], fd);
        else
            close(streams[fd]);
    }
    if (keeper->program > 0)
        return;
    setsid(); /* away from the terminal, and from us if it signals its group */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(order->argv[0], order->argv);
    give_up("run the program");
}

static void add_output(struct keeper *keeper, const char *bytes, size_t size)
{
    struct run_record *record = keeper->record;
    size_t kept = word_min(size, sizeof record->output - CHECKSUM_BYTES - record->output_bytes);
    memcpy(record->output + record->output_bytes, bytes, kept);
    record->output_bytes += kept;
    if (kept < size && !keeper->excess)
        keeper->excess = g_checksum_new(G_CHECKSUM_MD5);
    if (kept < size)
        g_checksum_update(keeper->excess, (const guchar *)bytes + kept, (gssize)(size - kept));
}

static void add_errors(struct keeper *keeper, const char *bytes, size_t size)
{
    static const char sanitizer_error[] = "ERROR: AddressSanitizer";
    GString *errors = g_string_append_len(keeper->errors, bytes, (gssize)size);
    keeper->record->end.has_sanitizer_error |=
        memmem(errors->str, errors->len, sanitizer_error, strlen(sanitizer_error)) != NULL;
    if (errors->len >= KEEPER_ERRORS_BYTES)
        g_string_erase(errors, 0, (gssize)(errors->len - KEEPER_ERRORS_BYTES + 1));
}

/* Returns false if there was nothing. */
static bool read_stream(struct keeper *keeper, enum watched which)
{
    char bytes[1 << 16];
    ssize_t size = read(keeper->watched[which].fd, bytes, sizeof bytes);
    if (size > 0)
        (which == OUTPUT ? add_output : add_errors)(keeper, bytes, (size_t)size);
    if (size == 0)
        close_watched(keeper, which);
    return size > 0;
}

/* Our stdin may never end, so we take only as much as the program does, and what fills its pipe. */
static void pass_input(struct keeper *keeper)
{
    struct pollfd *source = &keeper->watched[INPUT_SOURCE];
    struct pollfd *sink = &keeper->watched[INPUT_SINK];
    bool has_ended = sink->revents & POLLERR;
    if (source->revents && !has_ended) {
        ssize_t size = read(STDIN_FILENO, keeper->input, sizeof keeper->input);
        has_ended = size == 0 || (size < 0 && errno != EAGAIN);
        keeper->input_bytes = size > 0 ? (size_t)size : 0;
        if (!file_write_all(keeper->input_copy, keeper->input, keeper->input_bytes))
            give_up("save the program's input");
    }
    if (keeper->input_bytes && write(sink->fd, keeper->input, keeper->input_bytes) > 0)
        keeper->input_bytes = 0;
    source->fd = has_ended || keeper->input_bytes ? -1 : STDIN_FILENO;
    sink->events = keeper->input_bytes ? POLLOUT : 0;
    if (has_ended)
        close_watched(keeper, INPUT_SINK);
}

static void take_signal(struct keeper *keeper)
{
    struct signalfd_siginfo info;
    if (read(keeper->watched[SIGNALS].fd, &info, sizeof info) == sizeof info && info.ssi_signo != SIGCHLD)
        keeper->is_stopped = true;
    int status = 0;
    pid_t ended = 0;
    while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
        if (ended != keeper->program)
            continue;
        uint64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
        keeper->has_ended = true;
        keeper->record->end.status = status;
        keeper->record->end.duration_ns = now_ns - keeper->start_ns;
        keeper->deadline_ns = now_ns + (uint64_t)GRACE_MS * NS_PER_MS;
    }
    keeper->has_children = ended == 0;
}

static void watch(struct keeper *keeper)
{
    while (keeper->has_children && !keeper->is_stopped) {
        uint64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
        if (now_ns >= keeper->deadline_ns)
            return;
        if (poll(keeper->watched, WATCHED_COUNT,
                 (int)word_min((keeper->deadline_ns - now_ns) / NS_PER_MS + 1, INT_MAX)) <= 0)
            continue;
        for (enum watched which = OUTPUT; which <= ERRORS; which++)
            if (keeper->watched[which].revents)
                read_stream(keeper, which);
        if (keeper->watched[INPUT_SOURCE].revents || keeper->watched[INPUT_SINK].revents)
            pass_input(keeper);
        if (keeper->watched[SIGNALS].revents)
            take_signal(keeper);
    }
}

/* Whatever has left the program's group becomes our child when its parent dies, one generation after another. */
static void kill_descendants(const struct keeper *keeper)
{
    kill(-keeper->program, SIGKILL);
    if (!keeper->has_ended)
        kill(keeper->program, SIGKILL);
    for (bool has_killed = true; has_killed;) {
        g_autofree char *path = g_strdup_printf("/proc/self/task/%d/children", getpid());
        g_autofree char *children = NULL;
        has_killed = false;
        g_file_get_contents(path, &children, NULL, NULL);
        char *rest = children;
        for (pid_t child = 0; rest && (child = (pid_t)strtol(rest, &rest, 10)) > 0;)
            has_killed |= kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child;
    }
}

static void set_variables(const struct run_order *order)
{
    if (mkdir(order->trace, 0700) != 0)
        give_up("make a folder for a trace");
    setenv("CLTAP_OUTPUT", order->trace, 1);
    setenv("CLTAP_STACKS", order->stacks ? "1" : "0", 1);
    setenv("CLTAP_FAIL", order->rules ? order->rules : "", 1);
}

void keeper_run(const struct run_order *order, struct run_record *record, const sigset_t *stops,
                const sigset_t *program_mask)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    set_variables(order);
    /* With one, --strict leaves the program its own status. */
    const struct ledger *ledger = ledger_offer(&(struct problem){""});
    record->end = (struct run_end){0};
    record->output_bytes = 0;
    struct keeper keeper = {.record = record, .has_children = true, .errors = g_string_new("")};
    sigset_t signals = *stops;
    sigaddset(&signals, SIGCHLD);
    keeper.watched[SIGNALS] = (struct pollfd){signalfd(-1, &signals, SFD_CLOEXEC), POLLIN, 0};
    keeper.watched[INPUT_SOURCE].fd = keeper.watched[INPUT_SINK].fd = -1;
    if (keeper.watched[SIGNALS].fd < 0)
        give_up("wait for signals");
    keeper.start_ns = clock_read_ns(CLOCK_MONOTONIC);
    keeper.deadline_ns = order->timeout_ns ? keeper.start_ns + order->timeout_ns : UINT64_MAX;
    start_program(&keeper, order, program_mask);
    watch(&keeper);
    record->end.has_timed_out = !keeper.has_ended;
    record->end.has_misuse = ledger && ledger->has_misuse;
    record->end.lacks_results = ledger && ledger->lacks_results;

    /* While those that are left still run, so that their objects do not pass for leaks. */
    if (keeper.has_ended && !keeper.is_stopped)
        census_take(&record->end.census, order->trace, order->own_rule);
    if (keeper.has_children)
        kill_descendants(&keeper);
    if (!keeper.has_ended && !keeper.is_stopped)
        census_take(&record->end.census, order->trace, order->own_rule);
    for (enum watched which = OUTPUT; which <= ERRORS; which++)
        while (read_stream(&keeper, which))
            continue;
    if (keeper.excess)
        record->output_bytes += (size_t)snprintf(record->output + record->output_bytes, CHECKSUM_BYTES,
                                                 "\nthe rest: %s\n", g_checksum_get_string(keeper.excess));
    memcpy(record->end.errors, keeper.errors->str, keeper.errors->len);
    if (!order->stacks)
        folder_remove(order->trace);
    _exit(keeper.is_stopped);
}
