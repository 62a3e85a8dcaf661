#include "analysis/stable/spool.h"

#include "base/files.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

enum { LONGEST_TAIL = 250 << 10, MOST_HELD = 8 << 20 };

struct extent {
    uint64_t offset;
    size_t bytes;
};

static void free_tape(void *data)
{
    struct tape *tape = data;
    g_array_unref(tape->extents);
    blob_free(&tape->tail);
    g_free(tape);
}

void spool_init(struct spool *spool)
{
    *spool = (struct spool){.tapes = g_ptr_array_new_with_free_func(free_tape), .fd = -1};
}

void spool_finish(struct spool *spool)
{
    g_ptr_array_unref(spool->tapes);
    if (spool->fd >= 0)
        close(spool->fd);
}

/* /tmp is often in memory. */
static const char *temporary_folder(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

bool spool_check(const struct spool *spool, struct problem *problem)
{
    return !spool->error || problem_set(problem, "cannot use a temporary file in %s: %s; TMPDIR chooses another folder",
                                        temporary_folder(), g_strerror(spool->error));
}

struct tape *spool_add_tape(struct spool *spool)
{
    struct tape *tape = g_new(struct tape, 1);
    *tape = (struct tape){.spool = spool, .extents = g_array_new(false, false, sizeof(struct extent))};
    g_ptr_array_add(spool->tapes, tape);
    return tape;
}

static bool ensure_file(struct spool *spool)
{
    if (spool->fd >= 0)
        return true;
    signal(SIGXFSZ, SIG_IGN);
    g_autofree char *path = g_build_filename(temporary_folder(), "cltap-XXXXXX", NULL);
    return (spool->fd = g_mkstemp(path)) >= 0 && unlink(path) == 0;
}

static void spill(struct tape *tape)
{
    struct spool *spool = tape->spool;
    struct extent extent = {spool->file_bytes, tape->tail.size};
    if (!extent.bytes)
        return;
    if (!spool->error && !(ensure_file(spool) && file_write_all(spool->fd, tape->tail.bytes, extent.bytes)))
        spool->error = errno;
    g_array_append_val(tape->extents, extent);
    spool->file_bytes += extent.bytes;
    spool->held_bytes -= extent.bytes;
    blob_free(&tape->tail);
}

void tape_write(struct tape *tape, const void *records, size_t bytes)
{
    struct spool *spool = tape->spool;
    blob_add(&tape->tail, records, bytes);
    if (tape->tail.failed)
        spool->error = ENOMEM;
    spool->held_bytes += bytes;
    if (tape->tail.size >= LONGEST_TAIL)
        spill(tape);
    if (spool->held_bytes >= MOST_HELD)
        for (size_t i = 0; i < spool->tapes->len; i++)
            spill(spool->tapes->pdata[i]);
}

bool tape_reader_has_more(struct tape_reader *reader)
{
    const struct tape *tape = reader->tape;
    if (reader->rest.at < reader->rest.end)
        return true;
    if (tape->spool->error || reader->next_extent > tape->extents->len)
        return false;
    if (reader->next_extent++ == tape->extents->len) {
        if (tape->tail.size)
            reader->rest = (struct cursor){tape->tail.bytes, tape->tail.bytes + tape->tail.size};
        return tape->tail.size > 0;
    }
    struct extent extent = g_array_index(tape->extents, struct extent, reader->next_extent - 1);
    errno = EIO;
    if (!blob_reserve(&reader->buffer, extent.bytes) ||
        pread(tape->spool->fd, reader->buffer.bytes, extent.bytes, (off_t)extent.offset) != (ssize_t)extent.bytes) {
        tape->spool->error = errno;
        return false;
    }
    reader->rest = (struct cursor){reader->buffer.bytes, reader->buffer.bytes + extent.bytes};
    return true;
}

void tape_reader_finish(struct tape_reader *reader)
{
    blob_free(&reader->buffer);
}
