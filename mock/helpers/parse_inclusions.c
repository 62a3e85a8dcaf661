/* The reference device compiles later, perhaps in another folder, and must see the files that libclang saw. So a
 * unit carries their text, with each #include that took effect pointing at its copy. */
#include "base/bom.h"
#include "mock/compile/cache.h"
#include "mock/helpers/parse.h"

struct edit {
    unsigned start, end, line;
    size_t target;
};

struct file {
    CXFile file;
    GArray *edits;
};

struct walk {
    struct inclusions *found;
    const char *const *folders;
    GArray *files;
    GHashTable *paths; /* among the dependencies */
};

static struct file *find_file(const struct walk *walk, CXFile file)
{
    struct file *files = (struct file *)walk->files->data;
    for (size_t i = 0; file && i < walk->files->len; i++)
        if (clang_File_isEqual(files[i].file, file) && (files[i].file == file || clang_getFileTime(file) != 0))
            return &files[i]; /* files that are not on disk all have the same identity */
    return NULL;
}

static size_t add_file(struct walk *walk, CXFile file)
{
    const struct file *known = find_file(walk, file);
    if (known)
        return (size_t)(known - (struct file *)walk->files->data);
    g_array_append_val(walk->files, ((struct file){file, g_array_new(false, false, sizeof(struct edit))}));
    return walk->files->len - 1;
}

static void depend(struct walk *walk, const char *path, const struct cursor *content)
{
    if (!g_str_has_prefix(path, PARSE_FOLDER) && g_hash_table_add(walk->paths, g_strdup(path)))
        dependency_pack(&walk->found->dependencies, path, content);
}

/* A file of that name that appears in any of the folders might hide the one that was found. */
static void depend_on_absence(struct walk *walk, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (!g_path_is_absolute(name) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        depend(walk, path, NULL);
}

static enum CXChildVisitResult note_inclusion(CXCursor cursor, CXCursor parent, void *data)
{
    (void)parent;
    struct walk *walk = data;
    if (cursor.kind != CXCursor_InclusionDirective)
        return CXChildVisit_Continue;
    CXSourceRange extent = clang_getCursorExtent(cursor);
    CXFile includer = NULL;
    struct edit edit = {0};
    clang_getExpansionLocation(clang_getRangeStart(extent), &includer, &edit.line, NULL, &edit.start);
    clang_getExpansionLocation(clang_getRangeEnd(extent), NULL, NULL, NULL, &edit.end);
    if (!find_file(walk, includer) || !clang_getIncludedFile(cursor)) /* libclang's own headers */
        return CXChildVisit_Continue;
    edit.target = add_file(walk, clang_getIncludedFile(cursor));
    g_array_append_val(find_file(walk, includer)->edits, edit);

    g_autofree char *name = parse_string(clang_getCursorSpelling(cursor));
    g_autofree char *includer_path = parse_string(clang_getFileName(includer));
    g_autofree char *beside = g_path_get_dirname(includer_path);
    depend_on_absence(walk, beside, name);
    for (const char *const *folder = walk->folders; *folder; folder++)
        depend_on_absence(walk, *folder, name);
    return CXChildVisit_Continue;
}

static int compare_edits(const void *a, const void *b)
{
    unsigned a_start = ((const struct edit *)a)->start;
    unsigned b_start = ((const struct edit *)b)->start;
    return (a_start > b_start) - (a_start < b_start);
}

/* A name that comes from a macro with arguments ends past what libclang says, so we go on to a comment or the line's
 * end. */
static size_t end_of_directive(const char *text, size_t size, size_t at)
{
    while (at < size && text[at] != '\n' && text[at] != '\r' &&
           !(text[at] == '/' && at + 1 < size && strchr("/*", text[at + 1])))
        at += text[at] == '\\' ? 1 + strspn(text + at + 1, "\r") + 1 : 1;
    return MIN(at, size);
}

/* `edits` are the times that one directive took effect. A macro may have named another file each time. */
static void add_directive(struct blob *to, size_t file, const struct edit *edits, size_t count, unsigned line)
{
    bool is_steady = true;
    for (size_t i = 1; i < count; i++)
        is_steady &= edits[i].target == edits->target;
    for (size_t i = 0; i < count && !is_steady; i++) {
        g_autofree char *mark = g_strdup_printf("__cltap_%zu_%u_%zu", file, edits->start, i);
        blob_add_format(to, "#%s !defined %s\n#define %s\n#include \"" UNIT_FILE_PATH "\"\n", i ? "elif" : "if", mark,
                        mark, UNIT_FIRST_FD + edits[i].target);
    }
    if (is_steady)
        blob_add_format(to, "#include \"" UNIT_FILE_PATH "\" ", UNIT_FIRST_FD + edits->target);
    else
        blob_add_format(to, "#endif\n#line %u ", line + 1);
}

static void rewrite(struct blob *to, size_t file, const char *text, size_t size, GArray *list)
{
    size_t done = bom_bytes(text, size); /* a BOM is allowed only at the very start */
    g_array_sort(list, compare_edits);   /* which is stable */
    const struct edit *edits = (const struct edit *)list->data;
    for (size_t i = 0, next = 0; i < list->len; i = next) {
        while (next < list->len && edits[next].start == edits[i].start)
            next++;
        blob_add(to, text + done, MAX(edits[i].start, done) - done);
        add_directive(to, file, &edits[i], next - i, edits[i].line);
        done = end_of_directive(text, size, MAX(edits[i].start, edits[i].end));
        for (size_t at = edits[i].start; at < done; at++)
            if (text[at] == '\n')
                blob_add_text(to, "\\\n");
    }
    blob_add(to, text + done, size - done);
}

/* Where a file asks whether another one is there. */
struct probe {
    const struct walk *walk;
    CXTranslationUnit unit;
    const char *asker;
};

static bool is_in_folder(CXTranslationUnit unit, const char *folder, const char *name)
{
    g_autofree char *path = g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
    return clang_getFile(unit, path) != NULL;
}

static gboolean answer_probe(const GMatchInfo *match, GString *result, void *data)
{
    const struct probe *probe = data;
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_autofree char *beside = g_path_get_dirname(probe->asker);
    bool is_there = name[0] == '"' && is_in_folder(probe->unit, beside, name + 1);
    for (const char *const *folder = probe->walk->folders; *folder; folder++)
        is_there |= is_in_folder(probe->unit, *folder, name + 1);
    g_string_append(result, is_there ? "(1)" : "(0)");
    return false;
}

/* The reference device has none of the files under their names. */
static char *answer_probes(const char *text, struct probe probe)
{
    static GRegex *regex;
    regex = regex ? regex : g_regex_new("\\b__has_include *\\( *([\"<][^\">\\n]+)[\">] *\\)", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_eval(regex, text, -1, 0, 0, answer_probe, &probe, NULL);
}

static void pack_file(struct walk *walk, CXTranslationUnit unit, size_t index, const char *undefinitions)
{
    const struct file *file = &g_array_index(walk->files, struct file, index);
    static const char *const changing[] = {"__has_include", "__DATE__", "__TIME__", "__TIMESTAMP__"};
    size_t size = 0;
    const char *text = clang_getFileContents(unit, file->file, &size);
    text = text ? text : "";
    g_autofree char *path = parse_string(clang_getFileName(file->file));
    g_autofree char *shown = parse_shown_name(clang_getFileName(file->file));
    g_autofree char *escaped = g_strescape(shown, NULL);
    depend(walk, path, &(struct cursor){(const uint8_t *)text, (const uint8_t *)text + size});
    for (size_t i = 0; i < COUNT_OF(changing); i++)
        walk->found->is_repeatable &= !memmem(text, size, changing[i], strlen(changing[i]));
    struct blob copy = {0};
    blob_add_format(&copy, "%s#line 1 \"%s\"\n", undefinitions, escaped);
    rewrite(&copy, index, text, size, file->edits);
    blob_add_text(&copy, "\n");
    g_autofree char *answered = answer_probes(blob_as_text(&copy), (struct probe){walk, unit, path});
    pack_text(&walk->found->files, answered);
    blob_free(&copy);
    g_array_unref(file->edits);
}

void inclusions_read(struct inclusions *found, CXTranslationUnit unit, const char *const *folders)
{
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(struct file));
    g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct walk walk = {found, folders, files, paths};
    found->is_repeatable = true;
    add_file(&walk, clang_getFile(unit, PARSE_SOURCE));
    clang_visitChildren(clang_getTranslationUnitCursor(unit), note_inclusion, &walk);
    g_autoptr(GHashTable) settled = conditions_list_predefined(unit);
    struct blob undefinitions = {0};
    for (size_t i = 0; i < files->len; i++) {
        const char *text = clang_getFileContents(unit, g_array_index(files, struct file, i).file, NULL);
        conditions_undefine(&undefinitions, text ? text : "", settled);
    }
    for (size_t i = 0; i < files->len; i++)
        pack_file(&walk, unit, i, i == 0 ? blob_as_text(&undefinitions) : "");
    blob_free(&undefinitions);
}
