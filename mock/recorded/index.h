/* Finding or making the index of a trace, and reading the results that it leads to. */
#pragma once

#include "base/descriptor.h"
#include "mock/profile/profile.h"
#include "mock/recorded/index_format.h"
#include "trace/folder.h"

struct index {
    struct index *next;
    struct digest key;
    char *path; /* of the trace */
    struct trace_folder files;
    const uint8_t *bytes;
    size_t size;
    struct lineup *lineup; /* of the recorded devices, once they have been loaded */

    struct descriptor file; /* the one that was read last */
    uint32_t file_number;
    bool is_file_checked; /* it has not changed since the indexer checked its data */
    uint8_t *block;       /* the one that was unpacked last, and then room for each thread to read one */
    struct digest block_digest;
    uint32_t *turns; /* for each result: how often it has been asked for, if others have the same source */
};

/* `profiles` is the user's list or NULL, and `fingerprint` that of its devices. An index is opened once and is never
 * closed. NULL on a problem. */
struct index *index_open(const char *path, const char *profiles, uint64_t fingerprint, struct problem *problem);

/* The devices that were recorded. Call profiles_finish() whatever this returns. */
bool index_load_profiles(const struct index *index, struct profiles *profiles, struct problem *problem);

const void *index_table(const struct index *index, enum index_table table, size_t row_bytes, size_t *count);

/* NULL if they are not within the index. */
const void *index_bytes(const struct index *index, struct extent extent);

/* The first row of a sorted table that is not below the source. */
size_t index_search(const void *rows, size_t count, size_t row_bytes, struct source source);

/* NULL past the last. */
const struct launch_record *index_launch(const struct index *index, size_t row);

/* For a launch's key it gives the row. For the content of an input that is partly results it gives the offset of a
 * uint64_t, and of that many struct part after it. It also has the key of each read. */
bool index_find_key(const struct index *index, struct digest key, size_t *row);

/* Copies bytes of a result, if the trace has them all. Where the same work was recorded several times, each has its
 * turn. Tells the user of damage. */
bool index_read(struct index *index, struct source source, size_t size, uint8_t *to);

/* The first of each result is next again. */
void index_rewind(struct index *index);
