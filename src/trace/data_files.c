#include "trace/data_files.h"

#include "trace/format.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

char *data_files_resolve(const char *path, struct problem *problem)
{
    char *absolute = realpath(path, NULL);
    if (!absolute)
        problem_set(problem, "'%s' is neither run nor skip, and no trace: %m", path);
    return absolute;
}

/* A header is never the same twice, as it has the moment and the process; and a file only ever grows. */
static bool identify(const char *path, struct blob *identity, struct problem *problem)
{
    struct trace_header header = {0};
    struct stat file;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return problem_set(problem, "cannot read %s: %m", path);
    bool is_read = fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && pread(fd, &header, sizeof header, 0) >= 0;
    close(fd);
    if (is_read && word_at(header.magic, 0) == 0) /* its process died at once */
        return true;
    if (!is_read || memcmp(header.magic, TRACE_MAGIC, sizeof header.magic) != 0)
        return problem_set(problem, "%s is not a trace", path);
    if (!(header.flags & TRACE_HAS_DATA))
        return problem_set(problem,
                           "%s was recorded without --data, so it has no results; record it again with "
                           "`cltap record --data`",
                           path);
    if (trace_file_is_live(path))
        return problem_set(problem, "%s is still being recorded", path);
    blob_add(identity, &header, sizeof header);
    blob_add(identity, &file.st_size, sizeof file.st_size);
    return true;
}

bool data_files_list(struct trace_folder *files, const char *path, struct blob *identity, struct problem *problem)
{
    if (!trace_folder_init(files, path)) {
        if (errno != ENOTDIR || !(files->paths = calloc(1, sizeof(char *))) || !(files->paths[0] = strdup(path)))
            return problem_set(problem, "cannot read %s: %m", path);
        files->count = 1;
    }
    size_t size_before = identity->size;
    for (size_t i = 0; i < files->count; i++) {
        if (!identify(files->paths[i], identity, problem))
            return false;
        if (identity->size > size_before)
            blob_add(identity, &i, sizeof i);
    }
    if (identity->failed)
        return problem_set(problem, "out of memory");
    return identity->size > size_before || problem_set(problem, "%s holds no trace", path);
}
