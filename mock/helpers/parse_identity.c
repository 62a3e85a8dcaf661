/* What a kernel is: the declarations that it can reach, as clang prints them once the preprocessor has done. */
#include "base/hash.h"
#include "mock/helpers/parse.h"

/* A function, a variable, a type or a constant. */
struct declaration {
    CXCursor cursor; /* first, so that it is its own key */
    struct digest text;
    GPtrArray *named; /* the declarations that it refers to; NULL until it has been read */
    size_t mark;      /* of the last walk that came here */
};

struct identities {
    const struct unprinted *unprinted;
    GHashTable *declarations;
    GHashTable *by_name;        /* the program's declarations at file scope */
    struct declaration skipped; /* it has no cursor */
    size_t walks;
};

struct reading {
    struct identities *identities;
    GString *text;
    GPtrArray *named;
    GHashTable *explained; /* the names that libclang's cursors account for */
    bool asks_position;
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

/* An enumeration's other constants count only by the type that they give it. */
static void add_named(struct reading *reading, CXCursor named)
{
    bool is_local = named.kind == CXCursor_ParmDecl ||
                    (named.kind == CXCursor_VarDecl && clang_getCursorLinkage(named) == CXLinkage_NoLinkage);
    if (named.kind == CXCursor_EnumConstantDecl)
        g_string_append_printf(reading->text, " =%lld:%d", clang_getEnumConstantDeclValue(named),
                               clang_getCanonicalType(clang_getCursorType(named)).kind);
    else if (named.kind == CXCursor_EnumDecl)
        g_string_append_printf(reading->text, " :%d", clang_getCanonicalType(clang_getEnumDeclIntegerType(named)).kind);
    else if (!is_local && !parse_is_clangs(clang_getCursorLocation(named)))
        g_ptr_array_add(reading->named, declaration_of(reading->identities, named));
}

static enum CXChildVisitResult note_reference(CXCursor cursor, CXCursor parent, void *data)
{
    (void)parent;
    struct reading *reading = data;
    /* #pragma pack is not printed. */
    if (cursor.kind == CXCursor_FieldDecl)
        g_string_append_printf(reading->text, " @%lld", clang_Cursor_getOffsetOfField(cursor));
    if (cursor.kind == CXCursor_UnexposedExpr && reading->asks_position) {
        unsigned line = 0;
        unsigned column = 0;
        clang_getPresumedLocation(clang_getCursorLocation(cursor), NULL, &line, &column);
        g_string_append_printf(reading->text, " %u:%u", line, column);
    }
    bool refers = cursor.kind == CXCursor_DeclRefExpr || cursor.kind == CXCursor_TypeRef || is_record(cursor) ||
                  cursor.kind == CXCursor_EnumDecl;
    if (refers)
        add_named(reading, clang_getCursorReferenced(cursor));
    if (refers || clang_isDeclaration(cursor.kind) || cursor.kind == CXCursor_MemberRefExpr)
        g_hash_table_add(reading->explained, parse_string(clang_getCursorSpelling(clang_getCursorReferenced(cursor))));
    return CXChildVisit_Recurse;
}

/* libclang has no cursors for what attributes, _Generic, assembly labels and some built-ins refer to. So any other word
 * that is the name of a declaration counts as a reference. */
static void note_words(struct reading *reading, const char *text)
{
    for (size_t at = 0;;) {
        char *word = parse_next_word(text, &at);
        if (!word)
            return;
        const GArray *cursors = g_hash_table_lookup(reading->identities->by_name, word);
        if (!g_hash_table_add(reading->explained, word))
            continue;
        for (guint i = 0; cursors && i < cursors->len; i++)
            add_named(reading, g_array_index(cursors, CXCursor, i));
    }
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

static void read_cursor(struct reading *reading, CXCursor cursor)
{
    GString *text = reading->text;
    add_printed(text, cursor, false);
    /* What a definition inherits from its prototype is not printed. */
    if (cursor.kind == CXCursor_FunctionDecl && clang_Cursor_hasAttrs(cursor))
        add_printed(text, clang_getCanonicalCursor(cursor), true);
    g_autofree char *printed = g_strdup(text->str);
    reading->asks_position = strstr(printed, "__builtin_LINE") || strstr(printed, "__builtin_COLUMN");
    if (cursor.kind == CXCursor_FunctionDecl)
        unprinted_add_pragmas(reading->identities->unprinted, text, cursor);
    if (is_record(cursor))
        g_string_append_printf(text, " %lld", clang_Type_getSizeOf(clang_getCursorType(cursor)));
    g_hash_table_add(reading->explained, parse_string(clang_getCursorSpelling(cursor)));
    clang_visitChildren(cursor, note_reference, reading);
    note_words(reading, printed);
}

static void read_declaration(struct identities *identities, struct declaration *declaration)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GHashTable) explained = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct reading reading = {identities, text, declaration->named = g_ptr_array_new(), explained, false};
    if (declaration == &identities->skipped) {
        g_string_append(text, unprinted_skipped(identities->unprinted));
        note_words(&reading, unprinted_skipped(identities->unprinted));
    } else {
        read_cursor(&reading, declaration->cursor);
    }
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

static enum CXChildVisitResult note_name(CXCursor cursor, CXCursor parent, void *by_name)
{
    (void)parent;
    if (!clang_isDeclaration(cursor.kind) || cursor.kind == CXCursor_FieldDecl ||
        parse_is_clangs(clang_getCursorLocation(cursor)))
        return CXChildVisit_Continue;
    parse_file_by_name(by_name, cursor);
    return cursor.kind == CXCursor_EnumDecl || is_record(cursor) ? CXChildVisit_Recurse : CXChildVisit_Continue;
}

struct identities *identities_new(CXTranslationUnit unit, const struct unprinted *unprinted)
{
    struct identities identities = {.unprinted = unprinted,
                                    .declarations =
                                        g_hash_table_new_full(hash_cursor, are_equal, free_declaration, NULL),
                                    .by_name = parse_new_by_name(),
                                    .skipped.cursor = clang_getNullCursor()};
    clang_visitChildren(clang_getTranslationUnitCursor(unit), note_name, identities.by_name);
    return g_memdup2(&identities, sizeof identities);
}

void identities_free(struct identities *identities)
{
    g_hash_table_unref(identities->declarations);
    g_hash_table_unref(identities->by_name);
    g_clear_pointer(&identities->skipped.named, g_ptr_array_unref);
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
    g_ptr_array_add(reached, &identities->skipped);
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
        if (each != &identities->skipped && !clang_isCursorDefinition(each->cursor)) {
            g_autofree char *needed = parse_string(clang_getCursorSpelling(each->cursor));
            pack_text(&needs, needed);
        }
    }
    code.digest = hash_digest(texts->data, texts->len * sizeof(struct digest));
    code.needs = blob_cursor(&needs);
    code_pack(codes, &code);
    blob_free(&needs);
}
