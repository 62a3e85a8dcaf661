/* The index of a trace's results, which cltap-indexer writes and the mock maps: a header, a heap, and the tables. It
 * is only a cache, whose name depends on the code that made it, so it has no version. */
#pragma once

#include "base/hash.h"
#include "mock/launch.h"

#include <sys/stat.h>

/* Bytes of the index. */
struct extent {
    uint64_t offset, size;
};

enum index_table {
    INDEX_LAUNCHES, /* struct extent of a struct launch_record; in the trace's order */
    INDEX_KEYS,     /* struct source, sorted: see index_find_key() */
    INDEX_RESULTS,  /* struct index_result; sorted */
    INDEX_POINTERS, /* struct index_pointer; sorted */
    INDEX_BINARIES, /* struct index_binary */
    INDEX_PROFILES, /* struct extent of JSON */
    INDEX_FILES,    /* uint64_t: the stamp of each file when its data was checked */
    INDEX_REMARKS,  /* text: what the index lacks, and why */
    INDEX_DOUBTS,   /* uint64_t: the calls that read bytes which the mock had otherwise, the first of each process */
    INDEX_TABLE_COUNT
};

struct index_header {
    struct extent tables[INDEX_TABLE_COUNT];
    uint64_t check; /* of them all */
};

/* A byte that no host has written. The symbol stands for what one launch left in one argument, or for new memory of
 * one size. The rows of sorted tables start with this. */
struct source {
    struct digest symbol;
    uint64_t offset;
};

static inline int source_compare(const void *a, const void *b)
{
    for (size_t i = 0; i < sizeof(struct source) / sizeof(uint64_t); i++)
        if (word_at(a, i) != word_at(b, i))
            return word_at(a, i) < word_at(b, i) ? -1 : 1;
    return 0;
}

enum { INDEX_OWN_FILE = INT32_MAX };

/* A block of a trace's file, or bytes of the heap. */
struct index_block {
    struct digest digest;
    uint64_t offset;
    uint32_t file, stored_bytes, bytes, padding;
};

/* Bytes that the recorded program read. Rows with one source are in the trace's order. */
struct index_result {
    struct source source;
    uint32_t size, skip; /* within the block */
    struct index_block block;
};

/* A word of a result that points into an SVM allocation. */
struct index_pointer {
    struct source source;
    struct digest allocation; /* its name; see store.h */
    uint64_t displacement;
};

/* The mock's binary for one that the recorded driver made. */
struct index_binary {
    struct digest foreign;
    struct extent own;
};

/* An input's content is the digest of a row of these. */
struct part {
    uint64_t kind, size;  /* see store.h */
    struct source source; /* for known bytes, their digest; for a pointer, the input that it leads to */
};

/* An argument, an allocation that a launch reaches through pointers, or the program's variables. */
struct input {
    uint64_t shape; /* a hash of all but the content */
    uint64_t size;
    struct digest content;
    /* For memory that is all one result, its start; else zeros. For a value, its first bytes. */
    struct source whole;
};

struct launch_record {
    struct digest key; /* of the code, the device, the range, and the inputs' shapes and contents */
    struct digest code;
    uint64_t device;    /* a hash of its name */
    uint64_t range[10]; /* dimensions, offset, global and local size; the last is zeros if the program gave none */
    uint64_t number;    /* in the trace, from 1 */
    char name[56];
    uint64_t input_count;
    struct input inputs[];
};

static inline size_t launch_record_size(const struct launch_record *record)
{
    return sizeof *record + record->input_count * sizeof *record->inputs;
}

/* Changes whenever the file does. */
static inline uint64_t index_stamp(const struct stat *file)
{
    uint64_t facts[] = {file->st_dev, file->st_ino, file->st_size, file->st_ctim.tv_sec, file->st_ctim.tv_nsec};
    return hash_bytes(facts, sizeof facts, 0);
}
