/* What a kernel is: the declarations that it can reach, as clang prints them once the preprocessor has done. */
#include "base/hash.h"
#include "mock/helpers/parse.h"

/* A function, a variable or a type. */
struct declaration {
    CXCursor cursor; /* first, so that it is its own key */
    struct digest text;
    GPtrArray *named; /* the declarations that it refers to; NULL until it has been read */
    size_t mark;      /* of the last walk that came here */
};

struct identities {
    GHashTable *declarations;
    size_t walks;
};

struct reading {
    struct identities *identities;
    GString *text;
    GPtrArray *named;
};

static guint hash_cursor(const void *cursor)
{
    return clang_hashCursor(*(const CXCursor *)cursor);
}

static gboolean are_equal(const void *a, const void *b)
{
    return (gboolean)clang_equalCursors(*(const CXCursor *)a, *(const CXCursor *)b);
}

static void free_declaration(void *data)
{
    g_clear_pointer(&((struct declaration *)data)->named, g_ptr_array_unref);
    g_free(data);
}

static struct declaration *declaration_of(struct identities *identities, CXCursor cursor)
{
    CXCursor definition = clang_getCursorDefinition(cursor);
    struct declaration key = {.cursor = clang_Cursor_isNull(definition) ? cursor : definition};
    struct declaration *found = g_hash_table_lookup(identities->declarations, &key);
    if (!found)
        g_hash_table_add(identities->declarations, found = g_memdup2(&key, sizeof key));
    return found;
}

static bool is_record(CXCursor cursor)
{
    return cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_UnionDecl;
}

static enum CXChildVisitResult note_reference(CXCursor cursor, CXCursor parent, void *data)
{
    (void)parent;
    struct reading *reading = data;
    /* #pragma pack is not printed. */
    if (cursor.kind == CXCursor_FieldDecl)
        g_string_append_printf(reading->text, " @%lld", clang_Cursor_getOffsetOfField(cursor));
    if (cursor.kind != CXCursor_DeclRefExpr && cursor.kind != CXCursor_TypeRef && !is_record(cursor))
        return CXChildVisit_Recurse;
    CXCursor named = clang_getCursorReferenced(cursor);
    bool is_local = named.kind == CXCursor_ParmDecl ||
                    (named.kind == CXCursor_VarDecl && clang_getCursorLinkage(named) == CXLinkage_NoLinkage);
    if (named.kind == CXCursor_EnumConstantDecl)
        g_string_append_printf(reading->text, " =%lld", clang_getEnumConstantDeclValue(named));
    else if (!is_local && named.kind != CXCursor_EnumDecl &&
             !clang_Location_isInSystemHeader(clang_getCursorLocation(named)))
        g_ptr_array_add(reading->named, declaration_of(reading->identities, named));
    return CXChildVisit_Recurse;
}

static void add_printed(GString *to, CXCursor cursor, bool is_terse)
{
    CXPrintingPolicy policy = clang_getCursorPrintingPolicy(cursor);
    clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_AnonymousTagLocations, false);
    clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_TerseOutput, is_terse);
    g_autofree char *text = parse_string(clang_getCursorPrettyPrinted(cursor, policy));
    clang_PrintingPolicy_dispose(policy);
    g_string_append(to, text);
}

static void read_declaration(struct identities *identities, struct declaration *declaration)
{
    CXCursor cursor = declaration->cursor;
    g_autoptr(GString) text = g_string_new(NULL);
    struct reading reading = {identities, text, declaration->named = g_ptr_array_new()};
    add_printed(text, cursor, false);
    /* What a definition inherits from its prototype is not printed. */
    if (cursor.kind == CXCursor_FunctionDecl && clang_Cursor_hasAttrs(cursor))
        add_printed(text, clang_getCanonicalCursor(cursor), true);
    if (is_record(cursor))
        g_string_append_printf(text, " %lld", clang_Type_getSizeOf(clang_getCursorType(cursor)));
    clang_visitChildren(cursor, note_reference, &reading);
    declaration->text = hash_digest(text->str, text->len);
}

static enum CXChildVisitResult find_state(CXCursor cursor, CXCursor parent, void *data)
{
    (void)parent, (void)data;
    return cursor.kind == CXCursor_VarDecl && parse_is_in_space(clang_getCursorType(cursor), SPACE_GLOBAL)
               ? CXChildVisit_Break
           : cursor.kind == CXCursor_CompoundStmt || cursor.kind == CXCursor_DeclStmt ? CXChildVisit_Recurse
                                                                                      : CXChildVisit_Continue;
}

/* A variable in global memory, or a function with a static one. */
static bool keeps_state(CXCursor cursor)
{
    return find_state(cursor, cursor, NULL) == CXChildVisit_Break ||
           (cursor.kind == CXCursor_FunctionDecl && clang_visitChildren(cursor, find_state, NULL));
}

struct identities *identities_new(void)
{
    struct identities identities = {g_hash_table_new_full(hash_cursor, are_equal, free_declaration, NULL), 0};
    return g_memdup2(&identities, sizeof identities);
}

void identities_free(struct identities *identities)
{
    g_hash_table_unref(identities->declarations);
    g_free(identities);
}

void identities_add(struct identities *identities, struct blob *codes, CXCursor definition)
{
    g_autoptr(GPtrArray) reached = g_ptr_array_new();
    g_autoptr(GArray) texts = g_array_new(false, false, sizeof(struct digest));
    g_autofree char *name = parse_string(clang_getCursorSpelling(definition));
    struct blob needs = {0};
    struct code code = {.name = name};
    size_t walk = ++identities->walks;
    g_ptr_array_add(reached, declaration_of(identities, definition));
    for (guint i = 0; i < reached->len; i++) {
        struct declaration *each = reached->pdata[i];
        if (each->mark == walk)
            continue;
        each->mark = walk;
        if (!each->named)
            read_declaration(identities, each);
        g_array_append_val(texts, each->text);
        g_ptr_array_extend(reached, each->named, NULL, NULL);
        code.keeps_state |= keeps_state(each->cursor);
        if (!clang_isCursorDefinition(each->cursor)) {
            g_autofree char *needed = parse_string(clang_getCursorSpelling(each->cursor));
            pack_text(&needs, needed);
        }
    }
    code.digest = hash_digest(texts->data, texts->len * sizeof(struct digest));
    code.needs = span_of(&needs);
    code_pack(codes, &code);
    blob_free(&needs);
}

uint64_t identities_hash_pragmas(struct cursor files)
{
    static GRegex *regex;
    regex = regex ? regex
                  : g_regex_new("(?:^[ \\t]*#[ \\t]*pragma|_Pragma\\s*\\(\\s*\")[ \\t]*(?:OPENCL|STDC)[ \\t]+"
                                "FP_CONTRACT[ \\t]+(\\w+)",
                                G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    uint64_t hash = 0;
    while (span_size(files)) {
        const char *text = unpack_text(&files);
        g_autoptr(GMatchInfo) match = NULL;
        if (!strstr(text, "FP_CONTRACT"))
            continue;
        for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
            g_autofree char *state = g_match_info_fetch(match, 1);
            hash = hash_bytes(state, strlen(state), hash);
        }
    }
    return hash;
}
