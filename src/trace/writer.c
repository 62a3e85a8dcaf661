#include "trace/writer.h"

#include "base/clock.h"
#include "base/files.h"
#include "trace/rank.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum { LARGEST_USUAL_CHUNK = 256 << 10 };

static char zeros[LARGEST_USUAL_CHUNK]; /* not const, so that it takes no room in the library's file */

static size_t round_to_page(size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    return (bytes + page - 1) / page * page;
}

/* See trace_file_is_live(). */
static void show_presence(const struct trace_writer *writer)
{
    fcntl(writer->file.fd, F_SETLK, &(struct flock){.l_type = F_WRLCK, .l_len = 1});
}

static bool keep_file_open(struct trace_writer *writer, struct problem *problem)
{
    if (descriptor_is_ours(&writer->file))
        return true;
    struct descriptor again;
    if (!descriptor_init(&again, open(writer->path, O_RDWR | O_CLOEXEC)))
        return problem_set(problem, "the program closed the file, which does not open again: %m");
    writer->file.fd = again.fd;
    if (descriptor_is_ours(&writer->file)) {
        show_presence(writer);
        return true;
    }
    descriptor_finish(&again);
    return problem_set(problem, "the file was replaced");
}

/* Writes `start` and then zeros. That claims the disk space now, where failure is an error and not a
 * SIGBUS, and it fills the page cache far faster than page faults would. */
static bool write_extent(int fd, uint64_t offset, size_t bytes, const void *start, size_t start_bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t written = pwrite(fd, zeros, word_min(bytes - done, sizeof zeros), (off_t)(offset + done));
        if (written < 0 && errno != EINTR)
            return false;
        done += written < 0 ? 0 : (size_t)written;
    }
    return pwrite(fd, start, start_bytes, (off_t)offset) == (ssize_t)start_bytes;
}

/* Uses up `parts`. */
static bool write_parts(int fd, uint64_t offset, struct iovec *parts, int count)
{
    while (count > 0) {
        ssize_t written = pwritev(fd, parts, count, (off_t)offset);
        if (written < 0 && errno != EINTR)
            return false;
        size_t done = written < 0 ? 0 : (size_t)written;
        offset += done;
        for (; count > 0 && done >= parts->iov_len; parts++, count--)
            done -= parts->iov_len;
        if (count > 0)
            *parts = (struct iovec){(char *)parts->iov_base + done, parts->iov_len - done};
    }
    return true;
}

static bool is_within_limits(struct trace_writer *writer, uint64_t bytes, struct problem *problem)
{
    if (bytes > writer->size_limit)
        return problem_set(problem, "it reached its size limit (--size-limit, CLTAP_SIZE_LIMIT)");
    if (bytes > file_size_limit())
        return problem_set(problem, "it reached the limit on file size (ulimit -f)");
    return !writer->may_grow || writer->may_grow(writer, bytes, problem);
}

static bool can_extend(struct trace_writer *writer, size_t bytes, struct problem *problem)
{
    return keep_file_open(writer, problem) && is_within_limits(writer, writer->bytes + bytes, problem);
}

static void *extend(struct trace_writer *writer, size_t bytes, const void *start, size_t start_bytes,
                    struct problem *problem)
{
    if (!can_extend(writer, bytes, problem))
        return NULL;
    void *mapping = MAP_FAILED;
    if (write_extent(writer->file.fd, writer->bytes, bytes, start, start_bytes))
        mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, writer->file.fd, (off_t)writer->bytes);
    if (mapping == MAP_FAILED) {
        problem_set(problem, "%m");
        return NULL;
    }
    madvise(mapping, bytes, MADV_DONTFORK);
    writer->bytes += bytes;
    return mapping;
}

static void describe_process(struct trace_header *header, uint64_t run, uint32_t flags)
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
        .rank = (uint32_t)(rank_from_environment() + 1),
        .flags = flags,
    };
    memcpy(header->magic, TRACE_MAGIC, sizeof header->magic);
    char host[sizeof header->host + 1] = "";
    gethostname(host, sizeof host);
    memcpy(header->host, host, strnlen(host, sizeof header->host));
    file_read_start("/proc/sys/kernel/random/boot_id", header->boot_id, sizeof "01234567-0123-0123-0123-0123456789ab");
    file_read_start("/proc/self/cmdline", header->command, sizeof header->command - 1);
    header->check = trace_header_check(header);
}

/* A process keeps its number across exec, and hosts that share a folder repeat each other's. In containers
 * all ranks may have the same, so the rank is in the name: each would otherwise try the names of all before it. */
static bool create_file(struct trace_writer *writer, const char *folder, const char *suffix, struct problem *problem)
{
    const char *program = program_invocation_short_name + strspn(program_invocation_short_name, ".");
    int rank = rank_from_environment();
    char ranked[16] = "";
    if (rank >= 0)
        snprintf(ranked, sizeof ranked, ".rank%d", rank);
    for (unsigned n = 1;; n++) {
        char count[16] = "";
        if (n > 1)
            snprintf(count, sizeof count, ".%u", n);
        free(writer->path);
        writer->path =
            path_format("%s/%.64s%s.%d%s%s", folder, *program ? program : "program", ranked, getpid(), count, suffix);
        if (writer->path &&
            descriptor_init(&writer->file, open(writer->path, O_RDWR | O_CLOEXEC | O_CREAT | O_EXCL, 0600)))
            return true;
        if (errno != EEXIST)
            return problem_set(problem, "cannot create a file in %s: %m", folder);
    }
}

bool trace_writer_init(struct trace_writer *writer, const char *folder, uint64_t run, uint32_t flags,
                       uint64_t size_limit, struct problem *problem)
{
    *writer = (struct trace_writer){.lock = PTHREAD_MUTEX_INITIALIZER, .pid = getpid(), .size_limit = size_limit};
    if (!create_file(writer, folder, TRACE_SUFFIX, problem))
        return false;
    /* The header's mapping keeps this lock for as long as the process can write. */
    flock(writer->file.fd, LOCK_EX);
    show_presence(writer);

    struct trace_header header;
    describe_process(&header, run, flags);
    struct problem cause;
    writer->header = extend(writer, header.file_bytes, &header, sizeof header, &cause);
    if (writer->header)
        return true;
    unlink(writer->path);
    descriptor_finish(&writer->file);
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
        descriptor_finish(&writer.file);
        unlink(writer.path);
    }
    free(writer.path);
    return mapping != NULL;
}

void trace_writer_disown(struct trace_writer *writer)
{
    descriptor_finish(&writer->file);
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

static struct trace_chunk chunk_header(const struct trace_chunk *identity, size_t bytes)
{
    struct trace_chunk start = {.magic = TRACE_CHUNK_MAGIC,
                                .bytes = (uint32_t)bytes,
                                .stream = identity->stream,
                                .sequence = identity->sequence,
                                .base_ns = identity->base_ns};
    start.check = trace_check(&start, offsetof(struct trace_chunk, check));
    return start;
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
    struct trace_chunk start = chunk_header(identity, bytes);
    struct problem problem;
    struct trace_chunk *chunk = extend(writer, bytes, &start, sizeof start, &problem);
    if (chunk)
        writer->header->file_bytes = writer->bytes;
    else
        stop_locked(writer, problem.text);
    return chunk;
}

struct interruptions {
    int cancel_state;
    sigset_t signals;
};

/* A handler that calls exit() would come to wait for the lock, and growing the file takes long enough for that. */
static void lock_for_long(struct trace_writer *writer, struct interruptions *before)
{
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before->cancel_state);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before->signals);
    pthread_mutex_lock(&writer->lock);
}

static void unlock_after_long(struct trace_writer *writer, const struct interruptions *before)
{
    pthread_mutex_unlock(&writer->lock);
    pthread_sigmask(SIG_SETMASK, &before->signals, NULL);
    pthread_setcancelstate(before->cancel_state, NULL);
}

struct trace_chunk *trace_writer_add_chunk(struct trace_writer *writer, const struct trace_chunk *identity,
                                           size_t wanted, uint64_t written, uint64_t *offset)
{
    /* Growing by an eighth keeps both the number of chunks and the unused end of the last one small. */
    size_t usual = word_min(word_max(written / 8, written ? 4 * TRACE_PAGE : 0), LARGEST_USUAL_CHUNK);
    size_t bytes = round_to_page(word_max(usual, sizeof *identity + wanted));
    struct interruptions before;
    lock_for_long(writer, &before);
    *offset = writer->bytes;
    struct trace_chunk *chunk = add_chunk_locked(writer, identity, bytes);
    unlock_after_long(writer, &before);
    if (chunk)
        madvise(chunk, bytes, MADV_POPULATE_WRITE); /* only saves page faults, so it may fail */
    return chunk;
}

static uint64_t add_filled_chunk_locked(struct trace_writer *writer, const struct trace_chunk *identity,
                                        const void *content, size_t content_bytes)
{
    if (writer->header->stop_ns)
        return 0;
    uint64_t offset = writer->bytes;
    struct trace_chunk start = chunk_header(identity, round_to_page(sizeof start + content_bytes));
    struct iovec parts[] = {
        {&start, sizeof start}, {(void *)content, content_bytes}, {zeros, start.bytes - sizeof start - content_bytes}};
    struct problem problem;
    if (!can_extend(writer, start.bytes, &problem) ||
        !(write_parts(writer->file.fd, offset, parts, COUNT_OF(parts)) || problem_set(&problem, "%m"))) {
        stop_locked(writer, problem.text);
        return 0;
    }
    writer->header->file_bytes = writer->bytes += start.bytes;
    return offset + sizeof start;
}

uint64_t trace_writer_add_filled_chunk(struct trace_writer *writer, const struct trace_chunk *identity,
                                       const void *content, size_t content_bytes)
{
    struct interruptions before;
    lock_for_long(writer, &before);
    uint64_t offset = add_filled_chunk_locked(writer, identity, content, content_bytes);
    unlock_after_long(writer, &before);
    return offset;
}
