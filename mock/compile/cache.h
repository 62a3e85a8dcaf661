/* Compiled programs, by content: in memory, and on disk for other processes. Thread-safe. */
#pragma once

#include "mock/compile/binary.h"

struct cache_key {
    uint64_t halves[2];
};

/* NULL unless there is an entry whose included files are still as they were. Adds its log to `log`. */
struct binary *cache_find(struct cache_key key, struct blob *log);

void cache_add(struct cache_key key, struct binary *binary, struct cursor log, struct cursor dependencies);

/* A file that a compilation read, or looked for and did not find, in which case `content` is NULL. */
void dependency_pack(struct blob *to, const char *path, const struct cursor *content);

/* Keeps the latest files of a folder that fit. */
void cache_trim(const char *path, uint64_t limit);

void cache_init(uint64_t disk_limit);

/* In the child of a fork. */
void cache_forget(void);
