/* The file of one traced process. It hands out chunks as shared mappings, so that whatever is written to
 * them outlives the process, however it ends. */
#pragma once

#include "base/descriptor.h"
#include "base/problem.h"
#include "trace/format.h"

#include <pthread.h>
#include <sys/types.h>

struct trace_writer {
    pthread_mutex_t lock;
    char *path;
    pid_t pid;
    struct descriptor file;
    struct trace_header *header;
    uint64_t bytes;
    uint32_t last_stream;
    struct trace_stream *streams;

    uint64_t size_limit;
    /* Optional, and called under the lock: whether the file may grow to that size. */
    bool (*may_grow)(const struct trace_writer *writer, uint64_t bytes, struct problem *problem);
    void (*on_stop)(void); /* optional */
};

/* Creates a file of a new name in the folder, readable by its owner only. */
bool trace_writer_init(struct trace_writer *writer, const char *folder, uint64_t run, uint32_t flags,
                       uint64_t size_limit, struct problem *problem);

/* Whether a file could be created there and take its first calls. Leaves nothing behind. */
bool trace_writer_try_folder(const char *folder, struct problem *problem);

/* For the child of a fork, which has none of the mappings: lets go of the parent's file. */
void trace_writer_disown(struct trace_writer *writer);

/* A zeroed chunk with room for `wanted` bytes, larger for a stream that has filled `written` bytes
 * already. Takes stream, sequence and base_ns from `identity`. When the file cannot grow, marks the loss,
 * says so once and returns NULL from then on. */
struct trace_chunk *trace_writer_add_chunk(struct trace_writer *writer, const struct trace_chunk *identity,
                                           size_t wanted, uint64_t written, uint64_t *offset);

/* Writes a chunk that holds just these bytes, and maps nothing. Returns their offset in the file, or 0 as above. */
uint64_t trace_writer_add_filled_chunk(struct trace_writer *writer, const struct trace_chunk *identity,
                                       const void *content, size_t content_bytes);

void trace_writer_stop(struct trace_writer *writer, const char *reason);
