/* Small jobs on files and folders. They set errno when they fail. */
#pragma once

#include "base/blob.h"

#include <sys/types.h>

/* Reads the start of a file and puts a NUL after it. Returns its length, or -1. */
ssize_t file_read_start(const char *path, char *to, size_t capacity);

enum { PROCESS_NAME_BYTES = 32 };

/* The kernel's name for a process, which an exec changes and a zombie keeps. Empty if it cannot be had. */
void process_read_name(pid_t pid, char name[PROCESS_NAME_BYTES]);

/* Reads a regular file into an empty blob. */
bool file_read_all(const char *path, struct blob *to);

bool file_write_all(int fd, const void *bytes, size_t size);

/* To make a file larger than this gets the process killed with SIGXFSZ. */
uint64_t file_size_limit(void);

/* Raises the limit on open files as far as it goes. Only for our own programs. */
void file_allow_many(void);

/* Like mkdir -p. */
bool folder_make(const char *path, mode_t mode);

/* With all that is in it, as far as that can be done. */
void folder_remove(const char *path);

/* cltap's folder under XDG_STATE_HOME, joined with `name`; to be freed. NULL if the user has no home. */
char *folder_in_state(const char *name);
/* The same under XDG_CACHE_HOME. */
char *folder_in_cache(const char *name);

bool path_has_suffix(const char *path, const char *suffix);

/* Takes ., .. and spare slashes out of a path, by its text alone. A relative path keeps the .. that it starts with, and
 * may become empty. */
void path_simplify(char *path);

/* Like asprintf(), but returns the string, or NULL. */
char *path_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
