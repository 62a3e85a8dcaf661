#include "trace/read/file.h"

#include "trace/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WINDOW_BYTES = 8 << 10 };

void trace_file_report_damage(struct trace_file *file, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    if (!file->is_reread || !file->is_damaged)
        message("%s: %s", file->path, text);
    file->is_damaged = true;
}

static bool ensure_open(struct trace_file *file)
{
    if (file->fd >= 0)
        return true;
    file->fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    /* A new descriptor is the lowest that is free, so its number tells how many are taken. */
    struct rlimit limit;
    file->is_crowded = file->fd >= 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)file->fd >= limit.rlim_cur / 2;
    return file->fd >= 0;
}

static void ensure_closed(struct trace_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
}

size_t trace_file_read(struct trace_file *file, uint64_t offset, void *to, size_t bytes)
{
    size_t done = 0;
    ssize_t got = ensure_open(file) ? 0 : -1;
    while (got >= 0 && done < bytes &&
           (got = pread(file->fd, (char *)to + done, bytes - done, (off_t)(offset + done))) > 0)
        done += (size_t)got;
    if (got < 0 && !file->is_damaged)
        trace_file_report_damage(file, "cannot read at byte %" PRIu64 ": %s", offset, g_strerror(errno));
    if (file->is_crowded)
        ensure_closed(file);
    return done;
}

static void end_texts(struct trace_header *header)
{
    header->stop_reason[sizeof header->stop_reason - 1] = header->boot_id[sizeof header->boot_id - 1] = '\0';
    header->command[sizeof header->command - 1] = '\0';
}

static enum trace_file_state check_header(struct trace_file *file, size_t size, struct problem *problem)
{
    const struct trace_header *header = &file->header;
    static const char no_magic[sizeof header->magic];
    if (size <= sizeof *header && memcmp(header->magic, no_magic, sizeof no_magic) == 0) {
        problem_set(problem, "%s is empty", file->path);
        return TRACE_FILE_BLANK;
    }
    if (memcmp(header->magic, TRACE_MAGIC, sizeof header->magic) != 0)
        problem_set(problem,
                    memcmp(header->magic, TRACE_MAGIC, 5) == 0 && size > sizeof no_magic
                        ? "%s was copied as text, which changed its line ends; copy it again as binary"
                        : "%s is not a cltap trace",
                    file->path);
    else if (header->version > TRACE_VERSION)
        problem_set(problem, "%s has format version %u, but this cltap reads only up to %d; use a newer cltap",
                    file->path, header->version, TRACE_VERSION);
    else if (size < sizeof *header)
        problem_set(problem, "%s is cut off inside its header", file->path);
    else
        return TRACE_FILE_OPEN;
    return TRACE_FILE_UNREADABLE;
}

enum trace_file_state trace_file_init(struct trace_file *file, const char *path, struct problem *problem)
{
    *file = (struct trace_file){.path = g_strdup(path), .fd = -1, .scanned_bytes = sizeof file->header};
    struct stat status;
    if (!ensure_open(file) || fstat(file->fd, &status) != 0) {
        problem_set(problem, "cannot open %s: %s", path, g_strerror(errno));
        return TRACE_FILE_UNREADABLE;
    }
    if (!S_ISREG(status.st_mode)) {
        problem_set(problem, "%s is not a file; a trace cannot be read from a pipe or a device", path);
        return TRACE_FILE_UNREADABLE;
    }
    file->is_live = trace_file_is_live(path);
    size_t size = trace_file_read(file, 0, &file->header, sizeof file->header);
    enum trace_file_state state = check_header(file, word_max(size, (size_t)status.st_size), problem);
    if (state == TRACE_FILE_OPEN && file->header.check != trace_header_check(&file->header)) {
        if (file->is_live) /* we read it while it was being written */
            return problem_set(problem, "%s is still being created", path), TRACE_FILE_BLANK;
        trace_file_report_damage(file, "the header is damaged; the process's name, number and start may be wrong");
    }
    end_texts(&file->header);
    memcpy(file->host, file->header.host, sizeof file->header.host);
    g_strcanon(file->host, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._-()", '?');
    return state;
}

void trace_file_rest(struct trace_file *file)
{
    ensure_closed(file);
    g_clear_pointer(&file->window, g_free);
    file->window_bytes = 0;
}

void trace_file_finish(struct trace_file *file)
{
    trace_file_rest(file);
    g_free(file->path);
}

static bool is_chunk(const struct trace_chunk *chunk)
{
    return chunk->magic == TRACE_CHUNK_MAGIC &&
           chunk->check == trace_check(chunk, offsetof(struct trace_chunk, check)) && chunk->bytes >= TRACE_PAGE &&
           chunk->bytes % TRACE_PAGE == 0 && chunk->bytes <= TRACE_CHUNK_LIMIT;
}

static void end_gap(struct trace_file *file, uint64_t *gap_start)
{
    if (*gap_start)
        trace_file_report_damage(file, "bytes %" PRIu64 " to %" PRIu64 " are damaged; what they held is missing",
                                 *gap_start, file->scanned_bytes);
    *gap_start = 0;
}

void trace_file_scan(struct trace_file *file, GArray *places)
{
    /* In this order: what a process wrote before it ended is all there. */
    file->is_live = file->is_live && trace_file_is_live(file->path);
    trace_file_read(file, 0, &file->header, offsetof(struct trace_header, start_ns));
    end_texts(&file->header);
    struct stat status;
    uint64_t size = ensure_open(file) && fstat(file->fd, &status) == 0 ? (uint64_t)status.st_size : 0;
    uint64_t promised = file->header.file_bytes;

    uint64_t gap_start = 0;
    while (file->scanned_bytes < (file->is_live ? word_min(promised, size) : size)) {
        struct trace_chunk chunk = {0};
        trace_file_read(file, file->scanned_bytes, &chunk, sizeof chunk);
        if (is_chunk(&chunk)) {
            end_gap(file, &gap_start);
            struct chunk_place place = {
                file->scanned_bytes, chunk.base_ns,  chunk.bytes,
                chunk.stream,        chunk.sequence, (uint32_t)word_min(chunk.bytes, size - file->scanned_bytes)};
            if (chunk.stream != TRACE_TIMES_STREAM && chunk.stream != TRACE_BLOCKS_STREAM)
                g_array_append_val(places, place);
            file->scanned_bytes += chunk.bytes;
            if (place.offset < promised)
                promised = word_max(promised, file->scanned_bytes);
            continue;
        }
        /* Past the promised size lies only a chunk that the process did not live to start. */
        if (file->scanned_bytes >= promised)
            end_gap(file, &gap_start);
        else if (!gap_start && file->scanned_bytes >= file->header.first_chunk)
            gap_start = file->scanned_bytes;
        file->scanned_bytes += TRACE_PAGE;
    }
    end_gap(file, &gap_start);
    if (size < promised && !file->is_live)
        trace_file_report_damage(file,
                                 "the file is cut off: it has %" PRIu64 " of its %" PRIu64
                                 " bytes, and the calls in the rest are missing",
                                 size, promised);
}

static bool read_slot(const struct trace_file *file, uint64_t offset, struct trace_times *times)
{
    if (offset < file->window_offset || offset - file->window_offset + sizeof *times > file->window_bytes)
        return false;
    memcpy(times, file->window + (offset - file->window_offset), sizeof *times);
    return true;
}

bool trace_file_times(struct trace_file *file, uint64_t offset, struct trace_times *times)
{
    if (offset == 0 || offset > INT64_MAX / 2)
        return false;
    /* An empty slot may have been filled since we read it. */
    if (!read_slot(file, offset, times) || (times->check == 0 && (file->is_live || file->window_was_live))) {
        if (!file->window)
            file->window = g_malloc(WINDOW_BYTES);
        /* Threads take slots in nearly the order of their calls, so we keep a few that came before. */
        file->window_offset = offset - word_min(offset, WINDOW_BYTES / 8);
        file->window_bytes = trace_file_read(file, file->window_offset, file->window, WINDOW_BYTES);
        file->window_was_live = file->is_live;
        if (!read_slot(file, offset, times))
            return false;
    }
    bool is_whole = times->check == trace_check(times, offsetof(struct trace_times, check));
    if (!is_whole && times->check != 0 && !file->is_live && !file->has_bad_times) {
        trace_file_report_damage(file, "device times at byte %" PRIu64 " are damaged; all such are left out", offset);
        file->has_bad_times = true;
    }
    return is_whole;
}
