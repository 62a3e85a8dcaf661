#include "replay/script/build_paths.h"

#include "base/directives.h"
#include "base/files.h"
#include "base/hash.h"

#include <inttypes.h>
#include <stdlib.h>

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

bool build_paths_init(struct build_paths *paths, const struct build_files *files)
{
    if (!files || !g_hash_table_size(files->contents))
        return false;
    *paths = (struct build_paths){.files = files, .folder = files->folder ? files->folder : "/"};
    paths->sorted = (const char **)g_hash_table_get_keys_as_array(files->contents, &paths->count);
    qsort(paths->sorted, paths->count, sizeof *paths->sorted, compare_paths);
    uint64_t hash = hash_bytes(paths->folder, strlen(paths->folder), 0);
    for (guint i = 0; i < paths->count; i++) {
        size_t size = 0;
        const void *content = g_bytes_get_data(g_hash_table_lookup(files->contents, paths->sorted[i]), &size);
        hash = hash_bytes(content, size, hash_bytes(paths->sorted[i], strlen(paths->sorted[i]), hash));
    }
    paths->home = g_strdup_printf("files/%012" PRIx64, hash >> 16);
    return true;
}

void build_paths_finish(struct build_paths *paths)
{
    g_free(paths->sorted);
    g_free(paths->home);
}

static char *resolve(const char *folder, const char *name)
{
    char *path = *name == '/' ? g_strdup(name) : g_strconcat(folder, "/", name, NULL);
    path_simplify(path);
    return path;
}

char *build_paths_locate(const struct build_paths *paths, const char *path)
{
    g_autofree char *absolute = resolve(paths->folder, path);
    return g_strconcat(paths->home, absolute[1] ? absolute : "", NULL);
}

static bool has_file(const struct build_paths *paths, const char *folder, const char *name)
{
    g_autofree char *path = resolve(folder, name);
    return g_hash_table_contains(paths->files->contents, path);
}

static int compare_with_start(const void *start, const void *path)
{
    return strncmp(start, *(const char *const *)path, strlen(start));
}

/* Whether a recorded file is somewhere below. Never true of / itself. */
static bool has_folder(const struct build_paths *paths, const char *name)
{
    g_autofree char *path = resolve(paths->folder, name);
    g_autofree char *start = g_strconcat(path, "/", NULL);
    return bsearch(start, paths->sorted, paths->count, sizeof *paths->sorted, compare_with_start);
}

static bool leads_up(const char *name)
{
    return g_str_has_prefix(name, "../") || strcmp(name, "..") == 0;
}

/* The file that a name with .. in front means, from whichever folder, if only one can be meant. */
static const char *only_match(const struct build_paths *paths, const char *name)
{
    g_autofree char *end = resolve("/", name);
    const char *match = NULL;
    for (guint i = 0; i < paths->count; i++) {
        if (!g_str_has_suffix(paths->sorted[i], end))
            continue;
        if (match)
            return NULL;
        match = paths->sorted[i];
    }
    return match;
}

char *build_paths_rename(const struct build_paths *paths, const char *name, const char *includer)
{
    if (*name == '/')
        return build_paths_locate(paths, name);
    if (!strstr(name, "../"))
        return g_strdup(name);
    /* Of a/../b.h, the folder a may hold no recorded file, and then it is not there. */
    g_autofree char *simple = g_strdup(name);
    path_simplify(simple);
    g_autofree char *beside = includer ? g_path_get_dirname(includer) : NULL;
    if (!leads_up(simple) || (beside && has_file(paths, beside, simple)))
        return g_steal_pointer(&simple);
    /* A driver would try this from our folder first, and might find the original outside it. */
    const char *meant = has_file(paths, paths->folder, simple) ? simple : only_match(paths, simple);
    return meant ? build_paths_locate(paths, meant) : g_steal_pointer(&simple);
}

/* Its last part may be a macro's parameter, so the folder of an absolute path is evidence enough. */
static bool leads_to_file(const struct build_paths *paths, const char *path)
{
    if (*path != '/' && !leads_up(path))
        return false;
    g_autofree char *folder = g_path_get_dirname(path);
    return has_file(paths, paths->folder, path) || has_folder(paths, path) ||
           (*path == '/' && has_folder(paths, folder));
}

void build_paths_redirect_macro(const struct build_paths *paths, const char *text, GString *to)
{
    /* After anything but these, a slash divides. */
    static const char openers[] = "\"'<(,=";
    char before = '=';
    for (const char *at = text; *at;) {
        size_t length = 1;
        if ((*at == '/' || *at == '.') && strchr(openers, before)) {
            length = strcspn(at, before == '"' ? "\"\\" : before == '<' ? ">" : " \t\"'\\,)");
            g_autofree char *path = g_strndup(at, length);
            g_autofree char *moved = leads_to_file(paths, path) ? build_paths_locate(paths, path) : NULL;
            g_string_append(to, moved ? moved : path);
            g_string_append(to, moved && at[length - 1] == '/' ? "/" : "");
        } else {
            g_string_append_c(to, *at);
        }
        at += length;
        before = g_ascii_isspace(at[-1]) ? before : at[-1];
    }
}

static const char *macro_body(const char *definition)
{
    const char *after_name = definition + identifier_length(definition);
    const char *closer = *after_name == '(' ? strchr(after_name, ')') : NULL;
    return closer ? closer + 1 : after_name;
}

static void redirect_directive(const struct build_paths *paths, const char *line, const char *includer, GString *to)
{
    const char *definition = directive_operand(line, "define");
    const char *done = line;
    const char *macros = definition ? macro_body(definition) : NULL;
    for (const char *operand = NULL; !macros && (operand = directive_next_file(line, operand ? done : NULL));) {
        size_t length = directive_file_length(operand);
        if (!length) {
            macros = operand;
            break;
        }
        g_autofree char *name = g_strndup(operand + 1, length);
        g_autofree char *renamed = build_paths_rename(paths, name, *operand == '"' ? includer : NULL);
        g_string_append(g_string_append_len(to, done, operand + 1 - done), renamed);
        done = operand + 1 + length;
    }
    g_string_append_len(to, done, macros ? macros - done : -1);
    if (macros)
        build_paths_redirect_macro(paths, macros, to);
}

GBytes *build_paths_redirect(const struct build_paths *paths, GBytes *source, const char *path)
{
    size_t size = 0;
    const char *done = g_bytes_get_data(source, &size);
    if (!size)
        return g_bytes_ref(source);
    struct directives directives = {.at = done, .end = done + size};
    g_autoptr(GString) result = g_string_new(NULL);
    g_autoptr(GString) changed = g_string_new(NULL);
    for (const char *line = NULL; (line = directives_next(&directives));) {
        redirect_directive(paths, line, path, g_string_truncate(changed, 0));
        if (strcmp(changed->str, line) == 0)
            continue;
        g_string_append(g_string_append_len(result, done, directives.hash + 1 - done), changed->str);
        /* The lines that follow keep their numbers. */
        for (done = directives.hash; done < directives.at; done++)
            if (*done == '\n')
                g_string_append_c(result, '\n');
    }
    blob_free(&directives.line);
    if (!result->len)
        return g_bytes_ref(source);
    g_string_append_len(result, done, directives.end - done);
    return g_string_free_to_bytes(g_steal_pointer(&result));
}
