#include "mock/helper.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/module.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

bool helper_send(int socket, const struct blob *message)
{
    uint64_t size = message->size;
    struct iovec parts[] = {{&size, sizeof size}, {message->bytes, size}};
    struct msghdr header = {.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)};
    while (!message->failed && parts[0].iov_len + parts[1].iov_len > 0) {
        ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(socket, &header, MSG_NOSIGNAL));
        if (sent < 0)
            return false;
        for (struct iovec *part = parts; sent > 0; part++) {
            size_t done = word_min((size_t)sent, part->iov_len);
            *part = (struct iovec){(char *)part->iov_base + done, part->iov_len - done};
            sent -= (ssize_t)done;
        }
    }
    return !message->failed;
}

/* To wake a core that has gone idle takes longer than a small kernel does, so we keep ours busy for a moment. Without a
 * core to spare that only holds up the other end, so each time in vain doubles the pause before the next. */
static void linger(int socket)
{
    enum { PATIENCE_NS = 60000, LONGEST_PAUSE = 255 };
    static _Thread_local unsigned pause, skipped; /* in messages */
    if (skipped++ < pause)
        return;
    uint64_t end_ns = clock_read_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
    bool has_come = false;
    while (!has_come && clock_read_ns(CLOCK_MONOTONIC) < end_ns)
        has_come = poll(&(struct pollfd){socket, POLLIN, 0}, 1, 0) != 0;
    skipped = 0;
    pause = has_come ? pause / 2 : (2 * pause + 1) & LONGEST_PAUSE;
}

/* The two ends take turns, so whatever is there belongs to this message. */
bool helper_receive(int socket, struct blob *message)
{
    uint64_t size = 0;
    size_t wanted = sizeof size;
    linger(socket);
    for (message->size = 0; message->size < wanted;) {
        if (!blob_reserve(message, word_max(wanted - message->size, 2048)))
            return false;
        ssize_t got =
            TEMP_FAILURE_RETRY(read(socket, message->bytes + message->size, message->capacity - message->size));
        if (got <= 0)
            return false;
        message->size += (size_t)got;
        size = message->size >= sizeof size ? word_at(message->bytes, 0) : 0;
        wanted = sizeof size + size;
    }
    memmove(message->bytes, message->bytes + sizeof size, message->size = size);
    return true;
}

/* The next request starts a new one. */
static void stop(struct helper *helper)
{
    descriptor_finish(&helper->socket);
    descriptor_finish(&helper->log);
}

void helper_forget(struct helper *helper)
{
    stop(helper);
    helper->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

static int spawn(const struct helper *helper, char *path, int socket)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, helper->log.fd, STDERR_FILENO);
    /* By way of stdin, since each of the two may have the other's number. */
    posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, helper->share ? helper->share->fd : helper->log.fd, HELPER_SHARED_FD);
    posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, HELPER_SOCKET_FD);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, HELPER_SHARED_FD + 1);
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
    pid_t child = 0;
    int error = posix_spawn(&child, path, &actions, &attributes, (char *[]){path, NULL}, environ);
    if (error == 0) /* it leaves the work to a child of its own, so that the program has none to wait for */
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static bool start(struct helper *helper, struct problem *problem)
{
    stop(helper);
    if (helper->share && !descriptor_is_ours(helper->share))
        return problem_set(problem, "the program has closed the descriptor of the mock's memory");
    int ends[2];
    struct descriptor theirs;
    if (!descriptor_init(&helper->log, memfd_create(helper->name, MFD_CLOEXEC)) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return problem_set(problem, "cannot start %s: %m", helper->name);
    descriptor_init(&helper->socket, ends[0]);
    descriptor_init(&theirs, ends[1]);
    char *library = module_own_path();
    char *path = library ? path_format("%s/cltap/%s", dirname(library), helper->name) : NULL;
    errno = path ? spawn(helper, path, theirs.fd) : ENOMEM;
    bool is_running = errno == 0 || problem_set(problem, "cannot run %s: %m", path ? path : helper->name);
    descriptor_finish(&theirs);
    free(path);
    free(library);
    return is_running;
}

static void read_cause(const struct helper *helper, struct problem *problem)
{
    char text[sizeof problem->text / 2] = "";
    struct stat status;
    if (descriptor_is_ours(&helper->log) && fstat(helper->log.fd, &status) == 0)
        pread(helper->log.fd, text, sizeof text - 1,
              (off_t)(word_max((size_t)status.st_size, sizeof text - 1) - (sizeof text - 1)));
    for (size_t length = strlen(text); length > 0 && text[length - 1] == '\n';)
        text[--length] = '\0';
    if (*text)
        problem_set(problem, "%s", text);
    else
        problem_set(problem, "%s was killed", helper->name);
}

bool helper_ask(struct helper *helper, const struct blob *request, struct blob *reply, struct problem *problem)
{
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    bool is_running = descriptor_is_ours(&helper->socket) || start(helper, problem);
    bool is_answered =
        is_running && helper_send(helper->socket.fd, request) && helper_receive(helper->socket.fd, reply);
    if (is_running && !is_answered)
        read_cause(helper, problem);
    if (!is_answered)
        stop(helper);
    pthread_setcancelstate(cancel_state, NULL);
    return is_answered;
}
