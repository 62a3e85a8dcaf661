#include "trace/folder.h"

#include "base/files.h"
#include "trace/format.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

static int is_trace_file(const struct dirent *entry)
{
    return entry->d_type != DT_DIR && path_has_suffix(entry->d_name, TRACE_SUFFIX);
}

bool trace_folder_init(struct trace_folder *folder, const char *path)
{
    *folder = (struct trace_folder){0};
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_trace_file, versionsort);
    if (count < 0)
        return false;
    folder->paths = calloc((size_t)count + 1, sizeof *folder->paths);
    for (int i = 0; i < count; i++) {
        char *file = folder->paths ? path_format("%s/%s", path, entries[i]->d_name) : NULL;
        if (file)
            folder->paths[folder->count++] = file;
        free(entries[i]);
    }
    free(entries);
    return folder->count == (size_t)count;
}

void trace_folder_finish(struct trace_folder *folder)
{
    for (size_t i = 0; i < folder->count; i++)
        free(folder->paths[i]);
    free(folder->paths);
    *folder = (struct trace_folder){0};
}

/* NVIDIA's driver keeps a process's mappings, and with them its flock, for a while after the process has gone. A
 * record lock goes at once. But it also goes if the program closes our descriptor, and only then does the process's
 * number decide, which means nothing in another container. */
static bool writer_has_gone(int fd)
{
    struct flock lock = {.l_type = F_RDLCK, .l_len = 1};
    struct trace_header header = {0};
    return fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type == F_UNLCK && pread(fd, &header, sizeof header, 0) > 0 &&
           (pid_t)header.pid > 0 && kill((pid_t)header.pid, 0) != 0 && errno == ESRCH;
}

bool trace_file_is_live(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool live = flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK && !writer_has_gone(fd);
    close(fd);
    return live;
}

static bool is_of_another_run(const char *path, uint64_t run)
{
    struct trace_header header = {0};
    file_read_start(path, (char *)&header, sizeof header);
    /* A file without a header is one that a sibling is creating at this moment, or holds nothing. */
    return header.version != 0 && header.run != run;
}

static bool clear_other_runs(const struct trace_folder *folder, const char *path, uint64_t run, bool force,
                             struct problem *problem)
{
    for (size_t i = 0; i < folder->count; i++) {
        if (!is_of_another_run(folder->paths[i], run))
            continue;
        if (!force)
            return problem_set(problem,
                               "%s holds a trace already; add to it with --append (CLTAP_APPEND=1) or replace it "
                               "with --force (CLTAP_FORCE=1)",
                               path);
        if (unlink(folder->paths[i]) != 0 && errno != ENOENT)
            return problem_set(problem, "cannot remove %s: %m", folder->paths[i]);
    }
    return true;
}

bool trace_folder_claim(const char *path, uint64_t run, bool append, bool force, struct problem *problem)
{
    if (!folder_make(path, 0700))
        return problem_set(problem, "cannot make the folder %s: %m", path);
    if (append)
        return true;
    struct trace_folder folder;
    bool ok = trace_folder_init(&folder, path) ? clear_other_runs(&folder, path, run, force, problem)
                                               : problem_set(problem, "cannot read the folder %s: %m", path);
    trace_folder_finish(&folder);
    return ok;
}

static char *receipt_path(const char *path, uint64_t receipt)
{
    return path_format("%s/.%" PRIu64 ".receipt", path, receipt);
}

bool trace_folder_leave_receipt(const char *path, uint64_t receipt)
{
    char *file = receipt_path(path, receipt);
    int fd = file ? open(file, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, 0600) : -1;
    free(file);
    return fd >= 0 && close(fd) == 0;
}

bool trace_folder_take_receipt(const char *path, uint64_t receipt)
{
    char *file = receipt ? receipt_path(path, receipt) : NULL;
    bool was_there = file && unlink(file) == 0;
    free(file);
    return was_there;
}
