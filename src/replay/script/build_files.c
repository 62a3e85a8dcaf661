#include "replay/script/build_files.h"

#include "base/files.h"
#include "base/hash.h"
#include "replay/script/build_options.h"
#include "replay/script/build_paths.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

struct build_tree {
    char *root;
    GHashTable *homes; /* those that are written */
};

/* The work on one request. */
struct preparation {
    struct build_tree *tree;
    const struct build_paths *paths; /* NULL if the build gets no files */
    GString *options;
    struct problem *problem;
    bool keeps_quotes;
};

struct build_files *build_files_new(void)
{
    struct build_files *files = g_atomic_rc_box_new0(struct build_files);
    files->contents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    return files;
}

struct build_files *build_files_ref(struct build_files *files)
{
    return g_atomic_rc_box_acquire(files);
}

static void clear_files(void *data)
{
    struct build_files *files = data;
    g_free(files->folder);
    g_hash_table_unref(files->contents);
}

void build_files_unref(struct build_files *files)
{
    if (files)
        g_atomic_rc_box_release_full(files, clear_files);
}

/* To be freed; NULL if it is not allowed. */
static char *checked_path(const char *text, size_t bytes)
{
    if (!bytes || *text != '/' || memchr(text, '\0', bytes))
        return NULL;
    g_autofree char *path = g_strndup(text, bytes);
    g_autofree char *closed = g_strconcat(path, "/", NULL);
    if (strstr(closed, "/./") || strstr(closed, "/../"))
        return NULL;
    path_simplify(path);
    return g_steal_pointer(&path);
}

bool build_files_set_folder(struct build_files *files, const void *path, size_t path_bytes)
{
    char *folder = checked_path(path, path_bytes);
    if (!folder)
        return false;
    g_free(files->folder);
    files->folder = folder;
    return true;
}

bool build_files_add(struct build_files *files, const void *path, size_t path_bytes, GBytes *content)
{
    char *key = checked_path(path, path_bytes);
    if (key)
        g_hash_table_insert(files->contents, key, g_bytes_ref(content));
    return key;
}

GBytes *build_files_redirect(const struct build_files *files, GBytes *source)
{
    struct build_paths paths;
    if (!build_paths_init(&paths, files))
        return g_bytes_ref(source);
    GBytes *result = build_paths_redirect(&paths, source, NULL);
    build_paths_finish(&paths);
    return result;
}

struct build_tree *build_tree_new(const char *root)
{
    struct build_tree *tree = g_new(struct build_tree, 1);
    *tree = (struct build_tree){g_strdup(root), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return tree;
}

void build_tree_free(struct build_tree *tree)
{
    if (!tree)
        return;
    g_free(tree->root);
    g_hash_table_unref(tree->homes);
    g_free(tree);
}

/* Tells errno. */
static bool cannot_make(const struct preparation *preparation, const char *what, const char *path)
{
    const char *reason =
        errno == ENOTDIR || errno == EISDIR ? "the trace has one path as both a file and a folder" : g_strerror(errno);
    g_autofree char *shown = g_strescape(path, NULL);
    return problem_set(preparation->problem, "cannot make the build's %s %.300s%s in %s: %s", what, shown,
                       strlen(shown) > 300 ? "..." : "", preparation->tree->root, reason);
}

static bool make_folder(const struct build_tree *tree, const char *place)
{
    g_autofree char *path = g_build_filename(tree->root, place, NULL);
    /* folder_make() would make the first thousands of levels before it failed. */
    errno = ENAMETOOLONG;
    return strlen(path) < PATH_MAX && folder_make(path, 0777);
}

static bool write_file(const struct preparation *preparation, const char *recorded)
{
    const struct build_paths *paths = preparation->paths;
    g_autofree char *place = build_paths_locate(paths, recorded);
    g_autofree char *folder = g_path_get_dirname(place);
    g_autofree char *path = g_build_filename(preparation->tree->root, place, NULL);
    g_autoptr(GBytes) content =
        build_paths_redirect(paths, g_hash_table_lookup(paths->files->contents, recorded), recorded);
    int fd = make_folder(preparation->tree, folder)
                 ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666)
                 : -1;
    bool ok = (fd >= 0 && file_write_all(fd, g_bytes_get_data(content, NULL), g_bytes_get_size(content))) ||
              cannot_make(preparation, "file", recorded);
    if (fd >= 0)
        close(fd);
    return ok;
}

static bool write_files(const struct preparation *preparation)
{
    const struct build_paths *paths = preparation->paths;
    struct build_tree *tree = preparation->tree;
    if (!tree->root || g_hash_table_contains(tree->homes, paths->home))
        return true;
    for (guint i = 0; i < paths->count; i++)
        if (!write_file(preparation, paths->sorted[i]))
            return false;
    g_autofree char *folder = build_paths_locate(paths, paths->folder);
    if (!make_folder(tree, folder))
        return cannot_make(preparation, "folder", paths->folder);
    g_hash_table_add(tree->homes, g_strdup(paths->home));
    return true;
}

static GString *start_word(GString *options)
{
    return options->len ? g_string_append_c(options, ' ') : options;
}

static bool has_quotes(const struct build_option *option)
{
    return memchr(option->written, '"', option->written_bytes);
}

/* With `quoted_like`, the path is quoted or escaped as that option's was. */
static void add_path(GString *options, const char *name, const char *path, const struct build_option *quoted_like)
{
    if (!quoted_like) {
        g_string_append_printf(start_word(options), "%s%s%s", name, name[2] ? " " : "", path);
        return;
    }
    const char *quote = has_quotes(quoted_like) ? "\"" : "";
    bool is_whole = *quoted_like->written == '"';
    const char *gap = name[2] || g_ascii_isspace(quoted_like->written[is_whole + 2]) ? " " : "";
    if (is_whole && !*gap)
        g_string_append_printf(start_word(options), "\"%s%s\"", name, path);
    else
        g_string_append_printf(start_word(options), "%s%s%s%s%s", name, gap, quote, path, quote);
    if (!*quote && strchr(path, ' '))
        g_string_insert_c(options, strrchr(options->str, ' ') - options->str, '\\');
}

/* No way of quoting suits all drivers, and pocl has none, so a place whose name would need it is reached through a
 * link. That lies beside the home, where no path of the trace can lead through it. `given` is NULL for our own. */
static bool add_place(const struct preparation *preparation, const char *option, const char *place,
                      const struct build_option *given)
{
    const char *home = preparation->paths->home;
    const struct build_option *quoted_like = preparation->keeps_quotes ? given : NULL;
    bool keeps_blank = quoted_like && strchr(quoted_like->value, ' ');
    if (!place[strspn(place, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._+-")]) {
        add_path(preparation->options, option, place, quoted_like);
        return true;
    }
    g_autofree char *alias =
        g_strdup_printf("%s%c%012" PRIx64, home, keeps_blank ? ' ' : '-', hash_bytes(place, strlen(place), 0) >> 16);
    add_path(preparation->options, option, alias, quoted_like);
    if (!preparation->tree->root)
        return true;
    g_autofree char *path = g_build_filename(preparation->tree->root, alias, NULL);
    return symlink(strchr(place, '/') + 1, path) == 0 || errno == EEXIST || cannot_make(preparation, "link to", place);
}

/* It must be there even if it is empty, for names that start with "..". Compilers pass over one that is a file. */
static bool add_folder(const struct preparation *preparation, const char *option, const char *recorded,
                       const struct build_option *given)
{
    g_autofree char *place = build_paths_locate(preparation->paths, recorded);
    if (preparation->tree->root && !make_folder(preparation->tree, place) && errno != ENOTDIR)
        return cannot_make(preparation, "folder", recorded);
    return add_place(preparation, option, place, given);
}

static bool add_option(const struct preparation *preparation, const struct build_option *option)
{
    const struct build_paths *paths = preparation->paths;
    if (paths && option->kind == BUILD_OPTION_FOLDER)
        return add_folder(preparation, option->name, option->value, option);
    if (paths && option->kind == BUILD_OPTION_FILE) {
        g_autofree char *name = build_paths_rename(paths, option->value, NULL);
        /* Any other is found through the folders. */
        if (g_str_has_prefix(name, paths->home))
            return add_place(preparation, option->name, name, option);
    }
    g_autofree char *written = g_strndup(option->written, option->written_bytes);
    g_autoptr(GString) redirected = g_string_new(NULL);
    if (paths && option->kind == BUILD_OPTION_MACRO)
        build_paths_redirect_macro(paths, written, redirected);
    /* A relative path brings in the name of the working directory, which has not been checked. */
    bool is_redirected = redirected->len && !build_option_hides_another(redirected->str, redirected->len);
    g_string_append(start_word(preparation->options), is_redirected ? redirected->str : written);
    return true;
}

static bool add_options(const struct preparation *preparation, const struct build_request *request, GString *dropped)
{
    const char *given = request->options ? request->options : "";
    struct option_words words = {.rest = given};
    bool ok = true;
    bool is_same = !preparation->paths;
    for (struct build_option option; ok && build_option_next(&words, &option);) {
        if (option.kind == BUILD_OPTION_UNSAFE || (option.kind == BUILD_OPTION_VENDOR && request->is_foreign)) {
            g_string_append_len(start_word(dropped), option.written, (gssize)option.written_bytes);
            is_same = false;
        } else {
            ok = add_option(preparation, &option);
        }
    }
    if (is_same)
        g_string_assign(preparation->options, given);
    blob_free(&words.word);
    return ok;
}

char *build_tree_prepare(struct build_tree *tree, const struct build_request *request, GString *dropped,
                         struct problem *problem)
{
    struct build_paths paths;
    bool has_files = !request->is_link && build_paths_init(&paths, request->files);
    struct preparation preparation = {tree, has_files ? &paths : NULL, g_string_new(NULL), problem,
                                      request->has_failed && !request->is_foreign};
    bool ok = !has_files || (write_files(&preparation) && add_folder(&preparation, "-I", paths.folder, NULL));
    ok = ok && add_options(&preparation, request, dropped);
    if (has_files) {
        /* Redirected names start from our folder, where not every driver looks by itself. */
        g_string_append(preparation.options, " -I.");
        build_paths_finish(&paths);
    }
    return g_string_free(preparation.options, !ok);
}
