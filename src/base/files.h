/* Small jobs on files and folders. They set errno when they fail. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Reads the start of a file and puts a NUL after it. Returns its length, or -1. */
ssize_t file_read_start(const char *path, char *to, size_t capacity);

/* Like mkdir -p. */
bool folder_make(const char *path, mode_t mode);

/* cltap's folder under XDG_STATE_HOME, joined with `name`; to be freed. NULL if the user has no home. */
char *folder_in_state(const char *name);

bool path_has_suffix(const char *path, const char *suffix);

/* Like asprintf(), but returns the string, or NULL. */
char *path_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
