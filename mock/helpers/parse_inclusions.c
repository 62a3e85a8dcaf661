/* The reference device compiles later, perhaps in another folder, and must see the files that libclang saw. So a
 * unit carries their text, with each #include that took effect pointing at its copy. */
#include "mock/compile/cache.h"
#include "mock/helpers/parse.h"

struct edit {
    unsigned start, end;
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
    clang_getExpansionLocation(clang_getRangeStart(extent), &includer, NULL, NULL, &edit.start);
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
    while (at < size && text[at] != '\n' && !(text[at] == '/' && at + 1 < size && strchr("/*", text[at + 1])))
        at += text[at] == '\\' ? 1 + strspn(text + at + 1, "\r") + 1 : 1;
    return MIN(at, size);
}

static void rewrite(struct blob *to, const char *text, size_t size, GArray *edits)
{
    size_t done = g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0; /* a BOM is allowed only at the very start */
    g_array_sort(edits, compare_edits);
    for (size_t i = 0; i < edits->len; i++) {
        const struct edit *edit = &g_array_index(edits, struct edit, i);
        if (edit->start < done) /* the file was included more than once */
            continue;
        blob_add(to, text + done, edit->start - done);
        blob_add_format(to, "#include \"" UNIT_FILE_NAME "\" ", edit->target);
        done = end_of_directive(text, size, MAX(edit->start, edit->end));
        for (size_t at = edit->start; at < done; at++)
            if (text[at] == '\n')
                blob_add_text(to, "\\\n");
    }
    blob_add(to, text + done, size - done);
}

static void pack_file(struct walk *walk, CXTranslationUnit unit, const struct file *file)
{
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
    blob_add_format(&copy, "#line 1 \"%s\"\n", escaped);
    rewrite(&copy, text, size, file->edits);
    blob_add_text(&copy, "\n");
    pack_text(&walk->found->files, blob_as_text(&copy));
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
    for (size_t i = 0; i < files->len; i++)
        pack_file(&walk, unit, &g_array_index(files, struct file, i));
}
