/* Gives a recorded build the files that it included. They are written under a folder of ours, and the build's options
 * and sources are changed to lead there, by paths relative to that folder: a build must run with it as the working
 * directory. The same trace gives the same paths each time, so that drivers find the program in their caches. */
#pragma once

#include "base/problem.h"

#include <glib.h>

/* What the notes say about one build. */
struct build_files {
    char *folder;         /* the working directory; NULL if there was no note */
    GHashTable *contents; /* path to GBytes */
};

/* Counted, as a binary's source outlives its process. */
struct build_files *build_files_new(void);
struct build_files *build_files_ref(struct build_files *files);
void build_files_unref(struct build_files *files); /* accepts NULL */

/* Both take a note's text, and return false if it is no absolute path, or has a NUL, a . or a .. in it. The
 * files take their own reference to `content`. */
bool build_files_set_folder(struct build_files *files, const void *path, size_t path_bytes);
bool build_files_add(struct build_files *files, const void *path, size_t path_bytes, GBytes *content);

/* The files of all builds of a replay. */
struct build_tree;

/* `root` is an existing folder. With NULL nothing is written, and nothing can fail. */
struct build_tree *build_tree_new(const char *root);
void build_tree_free(struct build_tree *tree);

struct build_request {
    const struct build_files *files; /* or NULL */
    const char *options;             /* or NULL */
    bool is_link;                    /* takes no -I */
    bool is_foreign;                 /* the driver is not the recorded one, so its vendor's own options go */
    bool has_failed;                 /* when recorded, perhaps for its quotes, which the same driver then gets too */
};

/* Writes the files, and returns the options to build with; or NULL, after a problem. Options that are not known to be
 * harmless, since they could make a compiler write or load files, are left out and appended to `dropped`, as the
 * trace has them, with spaces between. If nothing needs to change, the text is the same byte for byte; NULL options
 * give "". The result is for g_free(). */
char *build_tree_prepare(struct build_tree *tree, const struct build_request *request, GString *dropped,
                         struct problem *problem);

/* A source for that build, with the absolute paths that it includes changed. Returns a new reference, which is to
 * `source` itself if nothing changes. Does not depend on earlier calls: a source is given before its build. */
GBytes *build_files_redirect(const struct build_files *files, GBytes *source);
