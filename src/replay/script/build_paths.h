/* Where a build's recorded files lie under our folder, and how text that names them is changed to lead there. */
#pragma once

#include "replay/script/build_files.h"

struct build_paths {
    const struct build_files *files;
    const char *folder;  /* the recorded working directory, or / */
    const char **sorted; /* the files' paths */
    guint count;
    char *home; /* stands for the recorded /. Named by a hash, so no driver's cache mistakes one set for another */
};

/* Returns false, and needs no build_paths_finish(), if `files` is NULL or holds no file. */
bool build_paths_init(struct build_paths *paths, const struct build_files *files);
void build_paths_finish(struct build_paths *paths);

/* Where a recorded path now is, relative to our folder; to be freed. It is within `home`, whatever it is given. */
char *build_paths_locate(const struct build_paths *paths, const char *path);

/* What to include in place of `name`; to be freed. `includer` is the file in whose folder the search starts, or NULL.
 */
char *build_paths_rename(const struct build_paths *paths, const char *name, const char *includer);

/* Appends a macro's definition or a use of macros, with the paths in it that lead to recorded files changed. */
void build_paths_redirect_macro(const struct build_paths *paths, const char *text, GString *to);

/* As build_files_redirect(). `path` is the source's own, or NULL. */
GBytes *build_paths_redirect(const struct build_paths *paths, GBytes *source, const char *path);
