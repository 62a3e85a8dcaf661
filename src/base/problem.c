#include "base/problem.h"

#include "base/words.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

bool problem_set(struct problem *problem, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(problem->text, sizeof problem->text, format, args);
    va_end(args);
    return false;
}

/* A closed pipe or a file at its size limit must not kill a program that never wrote there itself. */
static void write_quietly(const char *line, size_t size)
{
    sigset_t raised;
    sigset_t before;
    sigemptyset(&raised);
    sigaddset(&raised, SIGPIPE);
    sigaddset(&raised, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &raised, &before);
    /* Unlike write(), the system call is no point of cancellation. */
    if (syscall(SYS_write, STDERR_FILENO, line, size) < 0 && (errno == EPIPE || errno == EFBIG))
        sigtimedwait(&raised, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void message(const char *format, ...)
{
    int saved_errno = errno;
    char line[4096] = "cltap: ";
    size_t size = strlen(line);
    va_list args;
    va_start(args, format);
    size += (size_t)vsnprintf(line + size, sizeof line - size, format, args);
    va_end(args);
    size = word_min(size, sizeof line - 1);
    line[size++] = '\n';
    write_quietly(line, size);
    errno = saved_errno;
}
