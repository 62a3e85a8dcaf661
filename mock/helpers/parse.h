/* What cltap-compiler reads out of a translation unit. */
#pragma once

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

/* clang's LangAS, which clang_getAddressSpace() gives. */
enum { SPACE_GLOBAL = 1, SPACE_LOCAL, SPACE_CONSTANT };

static inline bool parse_is_in_space(CXType type, unsigned space)
{
    return clang_getAddressSpace(clang_getCanonicalType(type)) == space;
}

/* Packs the signature of a function definition, if it is a kernel. */
bool signature_add(struct blob *signatures, CXCursor function);

/* Sets the `use` of a kernel's parameters. */
void uses_read(struct param *params, size_t count, CXCursor kernel);

/* Remembers the declarations of one unit. */
struct identities *identities_new(void);
void identities_free(struct identities *identities);

/* Packs the struct code of a function or a variable. */
void identities_add(struct identities *identities, struct blob *codes, CXCursor definition);

/* Of the pragmas in a unit's files that change results, which clang does not print. */
uint64_t identities_hash_pragmas(struct cursor files);

struct declarations {
    struct blob signatures, provides, needs, with_assembly, codes;
    long long constant_bytes;
};

/* In a whole program, only what kernels can reach has to be defined. */
void declarations_read(struct declarations *found, CXTranslationUnit unit, bool is_whole);

/* The names of the macros that are there before the program's first line. */
GHashTable *conditions_list_predefined(CXTranslationUnit unit);

/* Adds an #undef for each name that the text's conditions ask about and `settled` lacks, and settles it. */
void conditions_undefine(struct blob *to, const char *text, GHashTable *settled);

struct inclusions {
    struct blob files, dependencies;
    bool is_repeatable; /* the same files always give the same program */
};

/* `folders` are those of -I, and end in NULL. */
void inclusions_read(struct inclusions *found, CXTranslationUnit unit, const char *const *folders);
