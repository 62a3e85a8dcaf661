/* One process's file: its header, where its chunks are, and its device times. */
#pragma once

#include "base/problem.h"
#include "trace/format.h"

#include <glib.h>

struct chunk_place {
    uint64_t offset, base_ns;
    uint32_t bytes, stream, sequence;
    uint32_t present_bytes; /* fewer if the file is cut off */
};

struct trace_file {
    char *path;
    char host[sizeof((struct trace_header){0}).host + 1]; /* needs no escaping in any output */
    struct trace_header header;
    bool is_live;     /* its process was running at the last scan */
    bool is_damaged;  /* and the user has been told how */
    bool is_unsealed; /* a chunk that has been read shows that its process did not exit */

    int fd;          /* open only while needed, as a trace may have thousands of files */
    bool is_crowded; /* descriptors are scarce, so each read opens the file anew */
    bool is_reread;  /* its damage has been reported */
    uint64_t scanned_bytes;
    uint64_t window_offset;
    size_t window_bytes;
    uint8_t *window;
    bool window_was_live, has_bad_times;
};

enum trace_file_state {
    TRACE_FILE_OPEN,
    TRACE_FILE_BLANK, /* its process has not written the header, or died before it could */
    TRACE_FILE_UNREADABLE,
};

/* Call trace_file_finish() whatever this returns. */
enum trace_file_state trace_file_init(struct trace_file *file, const char *path, struct problem *problem);
void trace_file_finish(struct trace_file *file);

/* -1 if no launcher gave the process one. */
static inline int64_t trace_file_rank(const struct trace_file *file)
{
    return (int64_t)file->header.rank - 1;
}

/* Closes the descriptor until the next read. */
void trace_file_rest(struct trace_file *file);

/* Appends the places of the chunks of calls that are new since the last scan. */
void trace_file_scan(struct trace_file *file, GArray *places);

/* Returns how many bytes there were. */
size_t trace_file_read(struct trace_file *file, uint64_t offset, void *to, size_t bytes);

/* Returns false if the slot has not been filled. */
bool trace_file_times(struct trace_file *file, uint64_t offset, struct trace_times *times);

void trace_file_report_damage(struct trace_file *file, const char *format, ...) __attribute__((format(printf, 2, 3)));
