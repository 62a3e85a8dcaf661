/* What cltap-compiler reads out of a translation unit. */
#pragma once

#include "base/directives.h"
#include "mock/compile/binary.h"

#include <clang-c/Index.h>
#include <glib.h>

/* Where the source and clCompileProgram's headers seem to lie. */
#define PARSE_FOLDER "/cltap-program/"
#define PARSE_SOURCE PARSE_FOLDER "program.cl"

/* Takes the string; the copy is to be freed. */
static inline char *parse_string(CXString string)
{
    const char *text = clang_getCString(string);
    char *copy = g_strdup(text ? text : "");
    clang_disposeString(string);
    return copy;
}

/* A file's name as messages give it, to be freed. */
static inline char *parse_shown_name(CXString name)
{
    g_autofree char *whole = parse_string(name);
    return g_strdup(whole + (g_str_has_prefix(whole, PARSE_FOLDER) ? strlen(PARSE_FOLDER) : 0));
}

/* The next identifier from *at on, to be freed; or NULL. Those inside literals count too. */
static inline char *parse_next_word(const char *text, size_t *at)
{
    while (text[*at] && identifier_length(text + *at) == 0)
        ++*at;
    size_t length = identifier_length(text + *at);
    *at += length;
    return length ? g_strndup(text + *at - length, length) : NULL;
}

/* A table from a name to an array of the cursors that have it. */
static inline GHashTable *parse_new_by_name(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
}

static inline void parse_file_by_name(GHashTable *table, CXCursor cursor)
{
    g_autofree char *name = parse_string(clang_getCursorSpelling(cursor));
    GArray *cursors = g_hash_table_lookup(table, name);
    if (!cursors)
        g_hash_table_insert(table, g_steal_pointer(&name), cursors = g_array_new(false, false, sizeof cursor));
    g_array_append_val(cursors, cursor);
}

static inline bool parse_is_clangs_file(CXFile file)
{
    g_autofree char *path = parse_string(clang_getFileName(file));
    return !file || g_str_has_prefix(path, CLANG_HEADERS);
}

/* In libclang's own headers. A program can make a system header of any file, by a pragma or a line marker. */
static inline bool parse_is_clangs(CXSourceLocation location)
{
    CXFile file = NULL;
    if (!clang_Location_isInSystemHeader(location))
        return false;
    clang_getExpansionLocation(location, &file, NULL, NULL, NULL);
    return parse_is_clangs_file(file);
}

/* clang's LangAS, which clang_getAddressSpace() gives. */
enum { SPACE_GLOBAL = 1, SPACE_LOCAL, SPACE_CONSTANT };

static inline bool parse_is_in_space(CXType type, unsigned space)
{
    return clang_getAddressSpace(clang_getCanonicalType(type)) == space;
}

/* What decides results though clang does not print it. */
struct unprinted *unprinted_new(CXTranslationUnit unit);
void unprinted_free(struct unprinted *unprinted);

/* Those on floating point that bear on the function. */
void unprinted_add_pragmas(const struct unprinted *unprinted, GString *to, CXCursor function);

/* Code that libclang skipped and a vendor's compiler may have taken, with the macros that it names; mostly empty. */
const char *unprinted_skipped(const struct unprinted *unprinted);

/* Packs the signature of a function definition, if it is a kernel. `skipped` is as above. */
bool signature_add(struct blob *signatures, CXCursor function, const char *skipped);

/* Sets the `use` of a kernel's parameters. */
void uses_read(struct param *params, size_t count, CXCursor kernel, const char *skipped);

/* Remembers the declarations of one unit. */
struct identities *identities_new(CXTranslationUnit unit, const struct unprinted *unprinted);
void identities_free(struct identities *identities);

/* Packs the struct code of a function or a variable. */
void identities_add(struct identities *identities, struct blob *codes, CXCursor definition);

struct declarations {
    struct blob signatures, provides, needs, with_assembly, codes;
    long long constant_bytes, constant_total_bytes, global_bytes, global_total_bytes;
};

/* In a whole program, only what kernels can reach has to be defined. */
void declarations_read(struct declarations *found, CXTranslationUnit unit, bool is_whole);

/* The names of the macros that are there before the program's first line. */
GHashTable *conditions_list_predefined(CXTranslationUnit unit);

/* Those that the text's conditions ask about. */
GPtrArray *conditions_list_names(const char *text);

/* Adds an #undef for each name that the text's conditions ask about and `settled` lacks, and settles it. */
void conditions_undefine(struct blob *to, const char *text, GHashTable *settled);

struct inclusions {
    struct blob files, dependencies;
    bool is_repeatable; /* the same files always give the same program */
};

/* `folders` are those of -I, and end in NULL. */
void inclusions_read(struct inclusions *found, CXTranslationUnit unit, const char *const *folders);
