#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

ssize_t file_read_start(const char *path, char *to, size_t capacity)
{
    *to = '\0';
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return -1;
    size_t size = 0;
    ssize_t got = 0;
    while (size + 1 < capacity && (got = read(fd, to + size, capacity - size - 1)) > 0)
        size += (size_t)got;
    to[size] = '\0';
    close(fd);
    return got < 0 ? -1 : (ssize_t)size;
}

bool folder_make(const char *path, mode_t mode)
{
    char *partial = strdup(path);
    if (!partial)
        return false;
    for (char *slash = partial; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(partial, mode); /* a failure here fails the last step too */
        *slash = '/';
    }
    free(partial);
    struct stat status;
    if (mkdir(path, mode) == 0)
        return true;
    if (errno != EEXIST || stat(path, &status) != 0)
        return false;
    errno = ENOTDIR;
    return S_ISDIR(status.st_mode);
}

static char *folder_in_xdg(const char *variable, const char *in_home, const char *name)
{
    /* The XDG specification says to ignore a relative path. */
    const char *base = secure_getenv(variable);
    if (base && *base == '/')
        return path_format("%s/cltap/%s", base, name);
    const char *home = secure_getenv("HOME");
    return home && *home == '/' ? path_format("%s/%s/cltap/%s", home, in_home, name) : NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

char *folder_in_state(const char *name)
{
    return folder_in_xdg("XDG_STATE_HOME", ".local/state", name);
}

char *folder_in_cache(const char *name)
{
    return folder_in_xdg("XDG_CACHE_HOME", ".cache", name);
}

void process_read_name(pid_t pid, char name[PROCESS_NAME_BYTES])
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/comm", pid);
    if (file_read_start(path, name, PROCESS_NAME_BYTES) < 0)
        *name = '\0';
}

bool file_read_all(const char *path, struct blob *to)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    bool ok =
        fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && blob_reserve(to, (size_t)status.st_size + 1);
    for (ssize_t got = 1; ok && got > 0 && to->size < (size_t)status.st_size; to->size += ok ? (size_t)got : 0)
        ok = (got = read(fd, to->bytes + to->size, (size_t)status.st_size - to->size)) >= 0;
    if (fd >= 0)
        close(fd);
    return ok;
}

bool file_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)bytes + done, size - done);
        if (written < 0 && errno == EAGAIN) /* a program that shares the descriptor may have made it non-blocking */
            poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1);
        else if (written < 0 && errno != EINTR)
            return false;
        done += written < 0 ? 0 : (size_t)written;
    }
    return true;
}

uint64_t file_size_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

void file_allow_many(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

bool path_has_suffix(const char *path, const char *suffix)
{
    size_t length = strlen(path);
    return length > strlen(suffix) && strcmp(path + length - strlen(suffix), suffix) == 0;
}

void path_simplify(char *path)
{
    char *start = path + (*path == '/');
    char *to = start;
    size_t depth = 0;
    for (const char *part = start; *(part += strspn(part, "/"));) {
        size_t length = strcspn(part, "/");
        bool is_up = length == 2 && part[0] == '.' && part[1] == '.';
        if (is_up && depth) {
            depth--;
            while (to > start && *--to != '/')
                continue;
        } else if (is_up ? start == path : length > 1 || *part != '.') {
            depth += !is_up;
            if (to > start)
                *to++ = '/';
            memmove(to, part, length);
            to += length;
        }
        part += length;
    }
    *to = '\0';
}

char *path_format(const char *format, ...)
{
    char *path = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&path, format, args);
    va_end(args);
    return length < 0 ? NULL : path;
}
