/* Sequences of records that are written side by side and read one by one. What does not fit in memory goes to one
 * temporary file. */
#pragma once

#include "base/blob.h"
#include "base/problem.h"

#include <glib.h>

struct spool {
    GPtrArray *tapes;
    size_t held_bytes;
    int fd;
    uint64_t file_bytes;
    int error; /* the errno of the first failure, after which records are lost */
};

struct tape {
    struct spool *spool;
    GArray *extents;
    struct blob tail;
};

void spool_init(struct spool *spool);
void spool_finish(struct spool *spool);
bool spool_check(const struct spool *spool, struct problem *problem);

/* The spool owns it. */
struct tape *spool_add_tape(struct spool *spool);

/* Takes whole records. */
void tape_write(struct tape *tape, const void *records, size_t bytes);

/* Zeros but for the tape are a new one. */
struct tape_reader {
    const struct tape *tape;
    size_t next_extent;
    struct blob buffer;
    struct cursor rest;
};

/* Puts at least one whole record into `rest`, unless the tape has ended. */
bool tape_reader_has_more(struct tape_reader *reader);
void tape_reader_finish(struct tape_reader *reader);
