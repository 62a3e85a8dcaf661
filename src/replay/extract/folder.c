#include "replay/extract/folder.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIST_NAME ".cltap-files"
#define DRAFT_NAME ".cltap-draft"

struct entry {
    char *name;
    mode_t mode;
};

static void clear_entry(void *entry)
{
    g_free(((struct entry *)entry)->name);
}

static void add_entry(GArray *entries, const char *root, char *name)
{
    g_autofree char *path = g_build_filename(root, name, NULL);
    struct stat status = {0};
    lstat(path, &status);
    struct entry entry = {name, status.st_mode};
    g_array_append_val(entries, entry);
}

/* `top`, which may be "", and all below it; a folder comes before what it holds. Links are not followed. */
static GArray *list_tree(const char *root, const char *top)
{
    GArray *entries = g_array_new(false, false, sizeof(struct entry));
    g_array_set_clear_func(entries, clear_entry);
    add_entry(entries, root, g_strdup(top));
    for (guint i = 0; i < entries->len; i++) {
        struct entry entry = g_array_index(entries, struct entry, i);
        g_autofree char *path = g_build_filename(root, entry.name, NULL);
        g_autoptr(GDir) listing = S_ISDIR(entry.mode) ? g_dir_open(path, 0, NULL) : NULL;
        for (const char *name = NULL; listing && (name = g_dir_read_name(listing));)
            add_entry(entries, root, g_build_filename(entry.name, name, NULL));
    }
    return entries;
}

/* With `only`, just the names in it; a folder then stays if something is left in it. */
static void remove_tree(const char *root, const char *top, GHashTable *only)
{
    g_autoptr(GArray) entries = list_tree(root, top);
    for (guint i = entries->len; i-- > 0;) {
        const char *name = g_array_index(entries, struct entry, i).name;
        g_autofree char *path = g_build_filename(root, name, NULL);
        if (*name && (!only || g_hash_table_contains(only, name)))
            remove(path);
    }
}

static bool is_empty(const char *path)
{
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));)
        if (strcmp(name, DRAFT_NAME) != 0)
            return false;
    return true;
}

bool output_folder_init(struct output_folder *folder, const char *name, bool may_replace, struct problem *problem)
{
    *folder = (struct output_folder){.name = name, .lock = -1, .is_new = access(name, F_OK) != 0};
    if (!folder_make(name, 0777) || !(folder->path = realpath(name, NULL)) ||
        (folder->lock = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return problem_set(problem, "cannot make the folder %s: %s", name, g_strerror(errno));
    if (flock(folder->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return problem_set(problem, "another extract is writing %s", name);
    if (!may_replace && !is_empty(folder->path))
        return problem_set(problem, "%s is not empty; --force replaces what an earlier extract wrote there", name);
    folder->draft = g_build_filename(folder->path, DRAFT_NAME, NULL);
    remove_tree(folder->path, DRAFT_NAME, NULL); /* of a run that was killed */
    return mkdir(folder->draft, 0777) == 0 || problem_set(problem, "cannot write in %s: %s", name, g_strerror(errno));
}

void output_folder_finish(struct output_folder *folder)
{
    if (folder->draft)
        remove_tree(folder->path, DRAFT_NAME, NULL);
    if (folder->draft && folder->is_new)
        rmdir(folder->path); /* if it is empty */
    if (folder->lock >= 0)
        close(folder->lock);
    free(folder->path);
    g_free(folder->draft);
}

bool output_folder_failed(const struct output_folder *folder, const char *name, struct problem *problem)
{
    const char *reason = g_strerror(errno);
    g_autofree char *shown = g_strescape(name, NULL);
    return problem_set(problem, "cannot write %s/%.300s: %s", folder->name, shown, reason);
}

/* The path in the draft, whose folders then exist. To be freed. */
static char *draft_place(const struct output_folder *folder, const char *name)
{
    char *path = g_build_filename(folder->draft, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    folder_make(parent, 0777); /* a failure here fails the next step too */
    return path;
}

int output_folder_create(const struct output_folder *folder, const char *name, struct problem *problem)
{
    g_autofree char *path = draft_place(folder, name);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (fd < 0)
        output_folder_failed(folder, name, problem);
    return fd;
}

bool output_folder_write(const struct output_folder *folder, const char *name, const void *bytes, size_t size,
                         struct problem *problem)
{
    int fd = output_folder_create(folder, name, problem);
    if (fd < 0)
        return false;
    bool ok = file_write_all(fd, bytes, size) || output_folder_failed(folder, name, problem);
    return (close(fd) == 0 || output_folder_failed(folder, name, problem)) && ok;
}

static bool copy_entry(const struct output_folder *folder, struct entry entry, struct problem *problem)
{
    g_autofree char *path = draft_place(folder, entry.name);
    g_autofree char *content = S_ISLNK(entry.mode) ? g_file_read_link(entry.name, NULL) : NULL;
    size_t size = 0;
    if (S_ISREG(entry.mode) && g_file_get_contents(entry.name, &content, &size, NULL))
        return output_folder_write(folder, entry.name, content, size, problem);
    bool ok = S_ISDIR(entry.mode) ? folder_make(path, 0777) : content && symlink(content, path) == 0;
    return ok || errno == EEXIST || output_folder_failed(folder, entry.name, problem);
}

bool output_folder_copy(const struct output_folder *folder, const char *name, struct problem *problem)
{
    g_autoptr(GArray) entries = list_tree(".", name);
    for (guint i = 0; i < entries->len; i++)
        if (!copy_entry(folder, g_array_index(entries, struct entry, i), problem))
            return false;
    return true;
}

/* Its names are only ever compared with those found in the folder, so a forged list reaches nothing outside. */
static GHashTable *read_list(const char *path)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct blob text = {0};
    if (file_read_all(path, &text))
        for (size_t at = 0, length = 0; at < text.size; at += length + 1) {
            length = strnlen((const char *)text.bytes + at, text.size - at);
            g_hash_table_add(names, g_strndup((const char *)text.bytes + at, length));
        }
    blob_free(&text);
    return names;
}

static bool write_list(const struct output_folder *folder, GHashTable *names, struct problem *problem)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char **all = (char **)g_hash_table_get_keys_as_array(names, NULL);
    for (char **name = all; *name; name++)
        g_string_append_len(text, *name, (gssize)strlen(*name) + 1);
    g_autofree char *path = g_build_filename(folder->path, LIST_NAME, NULL);
    g_autofree char *draft = g_build_filename(folder->draft, LIST_NAME, NULL);
    return output_folder_write(folder, LIST_NAME, text->str, text->len, problem) &&
           (rename(draft, path) == 0 || output_folder_failed(folder, LIST_NAME, problem));
}

static bool check_place(const struct output_folder *folder, struct entry entry, GHashTable *ours,
                        struct problem *problem)
{
    g_autofree char *path = g_build_filename(folder->path, entry.name, NULL);
    g_autofree char *shown = g_strescape(entry.name, NULL);
    struct stat status;
    if (lstat(path, &status) != 0)
        return true;
    bool is_free =
        S_ISDIR(status.st_mode) ? S_ISDIR(entry.mode) : !S_ISDIR(entry.mode) && g_hash_table_contains(ours, entry.name);
    return is_free ||
           problem_set(problem,
                       "%s/%.300s is in the way, and extract did not write it; move it or choose another folder",
                       folder->name, shown);
}

static bool move_entry(const struct output_folder *folder, struct entry entry, struct problem *problem)
{
    g_autofree char *from = g_build_filename(folder->draft, entry.name, NULL);
    g_autofree char *to = g_build_filename(folder->path, entry.name, NULL);
    return (S_ISDIR(entry.mode) ? folder_make(to, 0777) : rename(from, to) == 0) ||
           output_folder_failed(folder, entry.name, problem);
}

bool output_folder_publish(struct output_folder *folder, struct problem *problem)
{
    g_autofree char *list = g_build_filename(folder->path, LIST_NAME, NULL);
    g_autoptr(GHashTable) earlier = read_list(list);
    g_autoptr(GHashTable) listed = read_list(list);
    if (!folder->is_published)
        g_hash_table_remove_all(listed);
    g_autoptr(GArray) entries = list_tree(folder->draft, "");
    for (guint i = 1; i < entries->len; i++) {
        struct entry entry = g_array_index(entries, struct entry, i);
        if (!check_place(folder, entry, earlier, problem))
            return false;
        g_hash_table_add(listed, g_strdup(entry.name));
    }
    /* This is the last step that needs room on the disk. */
    if (!write_list(folder, listed, problem))
        return false;
    if (!folder->is_published)
        remove_tree(folder->path, "", earlier);
    folder->is_published = true;
    for (guint i = 1; i < entries->len; i++)
        if (!move_entry(folder, g_array_index(entries, struct entry, i), problem))
            return false;
    remove_tree(folder->path, DRAFT_NAME, NULL);
    return true;
}
