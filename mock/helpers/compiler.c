/* cltap-compiler: checks a program with libclang, and tells what is in it.
 * Request: the working folder; whether it is a whole program; libclang's
 *          arguments; the source; the headers.
 * Reply:   whether it is valid; the log; whether it can be cached; its dependencies; a unit. */
#include "mock/compile/options.h"
#include "mock/helper.h"
#include "mock/helpers/parse.h"

#include <unistd.h>

static void add_excerpt(struct blob *log, CXTranslationUnit unit, CXSourceLocation location)
{
    enum { LONGEST_LINE = 200 };
    CXFile file = NULL;
    unsigned column = 0;
    unsigned offset = 0;
    size_t size = 0;
    clang_getExpansionLocation(location, &file, NULL, &column, &offset);
    const char *text = file ? clang_getFileContents(unit, file, &size) : NULL;
    if (!text || column == 0 || column > LONGEST_LINE || offset > size)
        return;
    const char *line = text + offset - (column - 1);
    blob_add_format(log, "%.*s\n", (int)MIN(strcspn(line, "\r\n"), LONGEST_LINE), line);
    for (size_t i = 0; i + 1 < column; i++)
        blob_add_text(log, line[i] == '\t' ? "\t" : " ");
    blob_add_text(log, "^\n");
}

static void add_diagnostic(struct blob *log, CXTranslationUnit unit, CXDiagnostic diagnostic)
{
    CXSourceLocation location = clang_getDiagnosticLocation(diagnostic);
    CXString name;
    unsigned line = 0;
    unsigned column = 0;
    clang_getPresumedLocation(location, &name, &line, &column);
    g_autofree char *file = parse_shown_name(name);
    g_autofree char *text = parse_string(clang_formatDiagnostic(diagnostic, CXDiagnostic_DisplayOption));
    if (*file)
        blob_add_format(log, "%s:%u:%u: ", file, line, column);
    blob_add_format(log, "%s\n", text);
    add_excerpt(log, unit, location);
}

/* Returns false if there is an error. */
static bool write_log(struct blob *log, CXTranslationUnit unit)
{
    enum { MOST_NOTES = 4 };
    bool is_valid = true;
    for (unsigned i = 0; i < clang_getNumDiagnostics(unit); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit, i);
        CXDiagnosticSet notes = clang_getChildDiagnostics(diagnostic);
        is_valid &= clang_getDiagnosticSeverity(diagnostic) < CXDiagnostic_Error;
        add_diagnostic(log, unit, diagnostic);
        for (unsigned j = 0; j < MIN(clang_getNumDiagnosticsInSet(notes), MOST_NOTES); j++)
            add_diagnostic(log, unit, clang_getDiagnosticInSet(notes, j));
        clang_disposeDiagnostic(diagnostic);
    }
    return is_valid;
}

static void add_file(GArray *files, GStringChunk *names, const char *name, struct cursor content)
{
    g_autofree char *path = g_strconcat(PARSE_FOLDER, name, NULL);
    struct CXUnsavedFile file = {g_string_chunk_insert_const(names, path), (const char *)content.at,
                                 cursor_size(content)};
    for (size_t i = 0; i < files->len; i++)
        if (g_array_index(files, struct CXUnsavedFile, i).Filename == file.Filename)
            return; /* the first header of a name counts */
    g_array_append_val(files, file);
}

static struct cursor no_long_header(void)
{
    static const char *const widths[] = {"", "2", "3", "4", "8", "16"};
    static struct blob text;
    text.size = 0;
    for (size_t i = 0; i < 2 * COUNT_OF(widths); i++)
        blob_add_format(&text,
                        "#define %slong%s _Pragma(\"GCC error \\\"this device has no 64-bit integers\\\"\") int%s\n",
                        i % 2 ? "u" : "", widths[i / 2], widths[i / 2]);
    return blob_cursor(&text);
}

static CXTranslationUnit parse(CXIndex index, struct cursor request, GPtrArray *folders)
{
    static const char *const usual[] = {"-xcl", "-nostdinc", "-isystem", CLANG_HEADERS, "-I", PARSE_FOLDER};
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        g_ptr_array_add(arguments, (char *)usual[i]);
    g_ptr_array_add(folders, PARSE_FOLDER);
    for (struct cursor given = unpack_span(&request); cursor_size(given);) {
        bool is_folder = strcmp(arguments->pdata[arguments->len - 1], "-I") == 0;
        g_ptr_array_add(arguments, (char *)unpack_text(&given));
        if (is_folder)
            g_ptr_array_add(folders, arguments->pdata[arguments->len - 1]);
    }
    /* Drivers also look in the working folder. */
    g_ptr_array_add(arguments, "-I.");
    g_ptr_array_add(folders, ".");
    g_ptr_array_add(folders, NULL);

    g_autoptr(GArray) files = g_array_new(false, false, sizeof(struct CXUnsavedFile));
    g_autoptr(GStringChunk) names = g_string_chunk_new(256);
    add_file(files, names, &PARSE_SOURCE[strlen(PARSE_FOLDER)], unpack_span(&request));
    add_file(files, names, OPTIONS_NO_LONG, no_long_header());
    for (struct cursor headers = unpack_span(&request); cursor_size(headers);) {
        const char *name = unpack_text(&headers);
        add_file(files, names, name, unpack_span(&headers));
    }
    return clang_parseTranslationUnit(index, PARSE_SOURCE, (const char *const *)arguments->pdata, (int)arguments->len,
                                      (struct CXUnsavedFile *)files->data, files->len,
                                      CXTranslationUnit_DetailedPreprocessingRecord);
}

static void answer(struct cursor request, struct blob *reply)
{
    static CXIndex index;
    index = index ? index : clang_createIndex(false, false);
    if (chdir(unpack_text(&request)) != 0)
        chdir("/");
    bool is_whole = cursor_varint(&request);
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    CXTranslationUnit unit = parse(index, request, folders);

    struct blob log = {0};
    struct declarations declarations = {0};
    struct inclusions inclusions = {0};
    bool is_valid = unit && write_log(&log, unit);
    if (!unit)
        blob_add_text(&log, "error: libclang cannot parse the program with these options\n");
    if (is_valid) {
        declarations_read(&declarations, unit, is_whole);
        inclusions_read(&inclusions, unit, (const char *const *)folders->pdata);
    }
    pack_number(reply, is_valid);
    pack_blob(reply, &log);
    pack_number(reply, inclusions.is_repeatable);
    pack_blob(reply, &inclusions.dependencies);
    unit_pack(reply, &(struct unit){.signatures = blob_cursor(&declarations.signatures),
                                    .provides = blob_cursor(&declarations.provides),
                                    .needs = blob_cursor(&declarations.needs),
                                    .with_assembly = blob_cursor(&declarations.with_assembly),
                                    .codes = blob_cursor(&declarations.codes),
                                    .constant_bytes = (size_t)declarations.constant_bytes,
                                    .constant_total_bytes = (size_t)declarations.constant_total_bytes,
                                    .global_bytes = (size_t)declarations.global_bytes,
                                    .global_total_bytes = (size_t)declarations.global_total_bytes,
                                    .flags = "",
                                    .prelude = "",
                                    .files = blob_cursor(&inclusions.files)});
    struct blob *blobs[] = {&log,
                            &declarations.signatures,
                            &declarations.provides,
                            &declarations.needs,
                            &declarations.with_assembly,
                            &declarations.codes,
                            &inclusions.files,
                            &inclusions.dependencies};
    for (size_t i = 0; i < COUNT_OF(blobs); i++)
        blob_free(blobs[i]);
    clang_disposeTranslationUnit(unit);
}

int main(void)
{
    helper_serve(answer, NULL);
}
