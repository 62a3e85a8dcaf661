#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

char *folder_in_state(const char *name)
{
    /* The XDG specification says to ignore a relative path. */
    const char *state = secure_getenv("XDG_STATE_HOME");
    if (state && *state == '/')
        return path_format("%s/cltap/%s", state, name);
    const char *home = secure_getenv("HOME");
    return home && *home == '/' ? path_format("%s/.local/state/cltap/%s", home, name) : NULL;
}

bool path_has_suffix(const char *path, const char *suffix)
{
    size_t length = strlen(path);
    return length > strlen(suffix) && strcmp(path + length - strlen(suffix), suffix) == 0;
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
