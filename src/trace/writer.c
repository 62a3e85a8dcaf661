#include "trace/writer.h"

#include "base/clock.h"
#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGEST_USUAL_CHUNK = 256 << 10,
    /* Above the numbers that a program expects to get, and within the table that a process starts with. */
    PREFERRED_FD = 50,
};

static size_t round_to_page(size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    return (bytes + page - 1) / page * page;
}

static int open_out_of_the_way(const char *path, int flags)
{
    int fd = open(path, O_RDWR | O_CLOEXEC | flags, 0600);
    int moved = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, PREFERRED_FD);
    if (moved < 0)
        return fd;
    close(fd);
    return moved;
}

static bool holds_own_file(const struct trace_writer *writer)
{
    struct stat status;
    return fstat(writer->fd, &status) == 0 && status.st_dev == writer->device && status.st_ino == writer->inode;
}

/* The program may have closed our descriptor, and may be using its number for a file of its own. */
static bool keep_file_open(struct trace_writer *writer, struct problem *problem)
{
    if (holds_own_file(writer))
        return true;
    writer->fd = open_out_of_the_way(writer->path, 0);
    if (writer->fd < 0)
        return problem_set(problem, "the program closed the file, which does not open again: %m");
    if (holds_own_file(writer))
        return true;
    close(writer->fd);
    return problem_set(problem, "the file was replaced");
}

/* Writes `start` and then zeros. That claims the disk space now, where failure is an error and not a
 * SIGBUS, and it fills the page cache far faster than page faults would. */
static bool write_extent(int fd, uint64_t offset, size_t bytes, const void *start, size_t start_bytes)
{
    static char zeros[LARGEST_USUAL_CHUNK]; /* not const, so that it takes no room in the library's file */
    for (size_t done = 0; done < bytes;) {
        ssize_t written = pwrite(fd, zeros, word_min(bytes - done, sizeof zeros), (off_t)(offset + done));
        if (written < 0 && errno != EINTR)
            return false;
        done += written < 0 ? 0 : (size_t)written;
    }
    return pwrite(fd, start, start_bytes, (off_t)offset) == (ssize_t)start_bytes;
}

static bool is_within_limits(struct trace_writer *writer, uint64_t bytes, struct problem *problem)
{
    if (bytes > writer->size_limit)
        return problem_set(problem, "it reached its size limit (--size-limit, CLTAP_SIZE_LIMIT)");
    /* Past this limit, the kernel would kill the program with SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur)
        return problem_set(problem, "it reached the limit on file size (ulimit -f)");
    return !writer->may_grow || writer->may_grow(writer, bytes, problem);
}

static void *extend(struct trace_writer *writer, size_t bytes, const void *start, size_t start_bytes,
                    struct problem *problem)
{
    if (!keep_file_open(writer, problem) || !is_within_limits(writer, writer->bytes + bytes, problem))
        return NULL;
    void *mapping = MAP_FAILED;
    if (write_extent(writer->fd, writer->bytes, bytes, start, start_bytes))
        mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, writer->fd, (off_t)writer->bytes);
    if (mapping == MAP_FAILED) {
        problem_set(problem, "%m");
        return NULL;
    }
    madvise(mapping, bytes, MADV_DONTFORK);
    writer->bytes += bytes;
    return mapping;
}

static void describe_process(struct trace_header *header, uint64_t run)
{
    *header = (struct trace_header){
        .version = TRACE_VERSION,
        .file_bytes = round_to_page(sizeof *header),
        .start_ns = clock_read_ns(CLOCK_MONOTONIC),
        .start_epoch_ns = clock_read_ns(CLOCK_REALTIME),
        .run = run,
        .first_chunk = round_to_page(sizeof *header),
        .pid = (uint32_t)getpid(),
        .parent_pid = (uint32_t)getppid(),
    };
    memcpy(header->magic, TRACE_MAGIC, sizeof header->magic);
    gethostname(header->host, sizeof header->host - 1);
    file_read_start("/proc/sys/kernel/random/boot_id", header->boot_id, sizeof "01234567-0123-0123-0123-0123456789ab");
    file_read_start("/proc/self/cmdline", header->command, sizeof header->command - 1);
    header->check = trace_header_check(header);
}

/* A process keeps its number across exec, and hosts that share a folder repeat each other's. */
static bool create_file(struct trace_writer *writer, const char *folder, const char *suffix, struct problem *problem)
{
    const char *program = program_invocation_short_name + strspn(program_invocation_short_name, ".");
    for (unsigned n = 1;; n++) {
        char count[16] = "";
        if (n > 1)
            snprintf(count, sizeof count, ".%u", n);
        free(writer->path);
        writer->path = path_format("%s/%.64s.%d%s%s", folder, *program ? program : "program", getpid(), count, suffix);
        writer->fd = writer->path ? open_out_of_the_way(writer->path, O_CREAT | O_EXCL) : -1;
        if (writer->fd >= 0 || errno != EEXIST)
            break;
    }
    struct stat status;
    if (writer->fd < 0 || fstat(writer->fd, &status) != 0)
        return problem_set(problem, "cannot create a file in %s: %m", folder);
    writer->device = status.st_dev;
    writer->inode = status.st_ino;
    return true;
}

bool trace_writer_init(struct trace_writer *writer, const char *folder, uint64_t run, uint64_t size_limit,
                       struct problem *problem)
{
    *writer = (struct trace_writer){.lock = PTHREAD_MUTEX_INITIALIZER, .pid = getpid(), .size_limit = size_limit};
    if (!create_file(writer, folder, TRACE_SUFFIX, problem))
        return false;
    /* The header's mapping keeps this lock for as long as the process can write. */
    flock(writer->fd, LOCK_EX);

    struct trace_header header;
    describe_process(&header, run);
    struct problem cause;
    writer->header = extend(writer, header.file_bytes, &header, sizeof header, &cause);
    if (writer->header)
        return true;
    unlink(writer->path);
    close(writer->fd);
    return problem_set(problem, "cannot write %s: %s", writer->path, cause.text);
}

bool trace_writer_try_folder(const char *folder, struct problem *problem)
{
    struct trace_writer writer = {.size_limit = UINT64_MAX};
    size_t bytes = 2 * round_to_page(TRACE_PAGE);
    void *mapping = NULL;
    if (create_file(&writer, folder, ".try", problem)) {
        struct problem cause;
        mapping = extend(&writer, bytes, "", 1, &cause);
        if (mapping)
            munmap(mapping, bytes);
        else
            problem_set(problem, "cannot write a trace in %s: %s", folder, cause.text);
        close(writer.fd);
        unlink(writer.path);
    }
    free(writer.path);
    return mapping != NULL;
}

void trace_writer_disown(struct trace_writer *writer)
{
    if (writer->header && holds_own_file(writer))
        close(writer->fd);
    writer->header = NULL;
}

static void stop_locked(struct trace_writer *writer, const char *reason)
{
    struct trace_header *header = writer->header;
    if (header->stop_ns)
        return;
    snprintf(header->stop_reason, sizeof header->stop_reason, "%.*s", (int)sizeof header->stop_reason - 1, reason);
    header->stop_ns = clock_read_ns(CLOCK_MONOTONIC);
    if (writer->on_stop)
        writer->on_stop();
    message("stopped recording to %s: %s; the program runs on", writer->path, reason);
}

void trace_writer_stop(struct trace_writer *writer, const char *reason)
{
    pthread_mutex_lock(&writer->lock);
    stop_locked(writer, reason);
    pthread_mutex_unlock(&writer->lock);
}

static struct trace_chunk *add_chunk_locked(struct trace_writer *writer, const struct trace_chunk *identity,
                                            size_t bytes)
{
    if (writer->header->stop_ns)
        return NULL;
    if (bytes > TRACE_CHUNK_LIMIT) {
        stop_locked(writer, "the arguments of one call are over 512 MiB");
        return NULL;
    }
    struct trace_chunk start = {.magic = TRACE_CHUNK_MAGIC,
                                .bytes = (uint32_t)bytes,
                                .stream = identity->stream,
                                .sequence = identity->sequence,
                                .base_ns = identity->base_ns};
    start.check = trace_check(&start, offsetof(struct trace_chunk, check));
    struct problem problem;
    struct trace_chunk *chunk = extend(writer, bytes, &start, sizeof start, &problem);
    if (chunk)
        writer->header->file_bytes = writer->bytes;
    else
        stop_locked(writer, problem.text);
    return chunk;
}

struct trace_chunk *trace_writer_add_chunk(struct trace_writer *writer, const struct trace_chunk *identity,
                                           size_t wanted, uint64_t written, uint64_t *offset)
{
    /* Growing by an eighth keeps both the number of chunks and the unused end of the last one small. */
    size_t usual = word_min(word_max(written / 8, written ? 4 * TRACE_PAGE : 0), LARGEST_USUAL_CHUNK);
    size_t bytes = round_to_page(word_max(usual, sizeof *identity + wanted));
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&writer->lock);
    *offset = writer->bytes;
    struct trace_chunk *chunk = add_chunk_locked(writer, identity, bytes);
    pthread_mutex_unlock(&writer->lock);
    pthread_setcancelstate(cancel_state, NULL);
    if (chunk)
        madvise(chunk, bytes, MADV_POPULATE_WRITE); /* only saves page faults, so it may fail */
    return chunk;
}
