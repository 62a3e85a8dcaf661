#include "cli/output_file.h"

#include "base/files.h"
#include "trace/format.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* By its name too: readers would take it for a damaged part of the trace in its folder. */
static bool is_trace(const char *path)
{
    char start[sizeof TRACE_MAGIC];
    file_read_start(path, start, sizeof start);
    return path_has_suffix(path, TRACE_SUFFIX) || strcmp(start, TRACE_MAGIC) == 0;
}

static char *draft_name(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return g_strdup_printf("%s/.cltap-%08x.part", folder, g_random_int());
}

static char *descriptor_path(int fd)
{
    return g_strdup_printf("/proc/self/fd/%d", fd);
}

/* Without a name where the file system allows it, so that a signal leaves nothing behind. */
static void open_draft(struct output_file *file)
{
    g_autofree char *folder = g_path_get_dirname(file->path);
    if (access("/proc/self/fd", X_OK) == 0 && (file->fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)) >= 0)
        return;
    g_autofree char *draft = draft_name(file->path);
    file->fd = open(draft, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    if (file->fd >= 0)
        file->draft = g_steal_pointer(&draft);
}

bool output_file_init(struct output_file *file, const char *path, struct problem *problem)
{
    *file = (struct output_file){.fd = -1};
    signal(SIGXFSZ, SIG_IGN);
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) {
        file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    } else if (exists && !S_ISREG(old.st_mode)) {
        file->fd = open(path, O_WRONLY | O_CLOEXEC);
    } else {
        g_autofree char *real = realpath(path, NULL);
        file->path = g_strdup(real ? real : path);
        if (is_trace(file->path))
            return problem_set(problem, "%s is a trace, or is named like one; choose another name for the output",
                               path);
        if (!exists || access(path, W_OK) == 0)
            open_draft(file);
        if (exists && file->fd >= 0)
            fchmod(file->fd, old.st_mode & 0777);
    }
    return file->fd >= 0 || problem_set(problem, "cannot write %s: %m", path);
}

bool output_file_commit(struct output_file *file)
{
    if (file->path && !file->draft) {
        g_autofree char *nameless = descriptor_path(file->fd);
        g_autofree char *draft = draft_name(file->path);
        if (linkat(AT_FDCWD, nameless, AT_FDCWD, draft, AT_SYMLINK_FOLLOW) != 0)
            return false;
        file->draft = g_steal_pointer(&draft);
    }
    /* A network file system may tell of a full disk only now. */
    if (close(g_steal_fd(&file->fd)) != 0 || (file->path && rename(file->draft, file->path) != 0))
        return false;
    g_clear_pointer(&file->draft, g_free);
    return true;
}

void output_file_finish(struct output_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    if (file->draft)
        unlink(file->draft);
    g_free(file->draft);
    g_free(file->path);
}
