#include "mock/compile/pack.h"
#include "mock/helper.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { TICK_MS = 20 };

/* The program may end while we are busy, even for ever. */
static void *watch(void *tick)
{
    while (poll(&(struct pollfd){HELPER_SOCKET_FD, 0, 0}, 1, tick ? TICK_MS : -1) <= 0)
        if (tick)
            ((void (*)(void))tick)();
    _exit(0);
}

static void on_crash(int number)
{
    static const char bad_memory[] = "it crashed on a bad address; a kernel may be reading or writing out of bounds\n";
    static const char other[] = "it crashed\n";
    bool is_memory = number == SIGSEGV || number == SIGBUS;
    write(STDERR_FILENO, is_memory ? bad_memory : other, (is_memory ? sizeof bad_memory : sizeof other) - 1);
    _exit(1);
}

void helper_serve(void (*answer)(struct cursor request, struct blob *reply), void (*tick)(void))
{
    if (fcntl(HELPER_SOCKET_FD, F_SETFD, FD_CLOEXEC) != 0) {
        message("this program is a part of the mock, which starts it when it needs to");
        exit(2);
    }
    if (fork() > 0)
        _exit(0);
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGABRT};
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        signal(crashes[i], on_crash);
    pthread_t watcher;
    pthread_create(&watcher, NULL, watch, tick);
    struct blob request = {0};
    for (struct blob reply = {0}; helper_receive(HELPER_SOCKET_FD, &request); reply.size = 0) {
        answer(blob_cursor(&request), &reply);
        if (!helper_send(HELPER_SOCKET_FD, &reply))
            break;
        /* What was said on the way to an answer is not the cause of a later death. */
        if (lseek(STDERR_FILENO, 0, SEEK_CUR) > 0 && ftruncate(STDERR_FILENO, 0) == 0)
            lseek(STDERR_FILENO, 0, SEEK_SET);
    }
    _exit(0);
}
