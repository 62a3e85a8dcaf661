/* libclang accepts a call to a function that is never defined, and a driver does not. So we list what a unit
 * defines and what it needs, for the mock to link. */
#include "mock/helpers/parse.h"

struct walk {
    struct declarations *found;
    bool is_whole, has_assembly;
    GArray *roots;         /* cursors of definitions whose calls count */
    GHashTable *undefined; /* names that the program declares and does not define, other than built-ins */
    GHashTable *seen;      /* of definitions that are in `roots`, and variables that are defined or needed */
    struct unprinted *unprinted;
    struct identities *identities;
};

static void add_root(struct walk *walk, CXCursor definition)
{
    if (g_hash_table_add(walk->seen, parse_string(clang_getCursorUSR(definition))))
        g_array_append_val(walk->roots, definition);
}

static enum CXChildVisitResult find_assembly(CXCursor cursor, CXCursor parent, void *visited)
{
    (void)parent;
    CXCursor callee = cursor.kind == CXCursor_CallExpr ? clang_getCursorDefinition(clang_getCursorReferenced(cursor))
                                                       : clang_getNullCursor();
    bool is_new =
        callee.kind == CXCursor_FunctionDecl && g_hash_table_add(visited, parse_string(clang_getCursorUSR(callee)));
    bool is_found =
        cursor.kind == CXCursor_GCCAsmStmt || (is_new && clang_visitChildren(callee, find_assembly, visited));
    return is_found ? CXChildVisit_Break : CXChildVisit_Recurse;
}

/* pocl leaves out the instructions that it does not know, and runs the rest as if all were well. */
static bool reaches_assembly(CXCursor function)
{
    g_autoptr(GHashTable) visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return clang_visitChildren(function, find_assembly, visited);
}

/* To libclang, a variable without an initializer is never defined. */
static bool defines_variable(CXCursor cursor)
{
    return cursor.kind == CXCursor_VarDecl &&
           (clang_isCursorDefinition(cursor) || (clang_Cursor_getStorageClass(cursor) != CX_SC_Extern &&
                                                 clang_Cursor_isNull(clang_getCursorDefinition(cursor))));
}

static void note_global(struct walk *walk, CXCursor variable)
{
    CXType type = clang_getCursorType(variable);
    long long bytes = clang_Type_getSizeOf(type);
    if (bytes <= 0 || !parse_is_in_space(type, SPACE_GLOBAL) ||
        !g_hash_table_add(walk->seen, parse_string(clang_getCursorUSR(variable))))
        return;
    walk->found->global_bytes = MAX(walk->found->global_bytes, bytes);
    walk->found->global_total_bytes += bytes;
}

static void note_outer_variable(struct walk *walk, CXCursor definition)
{
    g_autofree char *name = parse_string(clang_getCursorSpelling(definition));
    note_global(walk, definition);
    if (g_hash_table_add(walk->seen, g_strdup(name)) && !walk->is_whole &&
        clang_getCursorLinkage(definition) == CXLinkage_External) {
        pack_text(&walk->found->provides, name);
        identities_add(walk->identities, &walk->found->codes, definition);
    }
}

static enum CXChildVisitResult note_function(CXCursor cursor, CXCursor parent, void *data)
{
    (void)parent;
    struct walk *walk = data;
    if (defines_variable(cursor))
        note_outer_variable(walk, cursor);
    if (cursor.kind != CXCursor_FunctionDecl || parse_is_clangs(clang_getCursorLocation(cursor)))
        return CXChildVisit_Continue;
    g_autofree char *symbol = parse_string(clang_Cursor_getMangling(cursor));
    if (!clang_isCursorDefinition(cursor)) {
        /* A program may declare printf itself, or a built-in, which is overloaded and so has a mangled name. */
        if (clang_Cursor_isNull(clang_getCursorDefinition(cursor)) && strcmp(symbol, "printf") != 0 &&
            !g_str_has_prefix(symbol, "_Z"))
            g_hash_table_add(walk->undefined, g_steal_pointer(&symbol));
        return CXChildVisit_Continue;
    }
    bool is_kernel = signature_add(&walk->found->signatures, cursor, unprinted_skipped(walk->unprinted));
    bool is_exported = clang_getCursorLinkage(cursor) == CXLinkage_External && !clang_Cursor_isFunctionInlined(cursor);
    if (is_exported && !walk->is_whole)
        pack_text(&walk->found->provides, symbol);
    if (is_kernel || (is_exported && !walk->is_whole)) {
        add_root(walk, cursor);
        identities_add(walk->identities, &walk->found->codes, cursor);
    }
    return CXChildVisit_Continue;
}

static void note_constant(struct walk *walk, CXCursor definition, long long bytes)
{
    if (bytes <= 0 || !g_hash_table_add(walk->seen, parse_string(clang_getCursorUSR(definition))))
        return;
    walk->found->constant_bytes = MAX(walk->found->constant_bytes, bytes);
    walk->found->constant_total_bytes += bytes;
}

static void note_variable(struct walk *walk, CXCursor variable)
{
    if (variable.kind != CXCursor_VarDecl || !clang_Cursor_hasVarDeclGlobalStorage(variable))
        return;
    CXCursor definition = clang_getCursorDefinition(variable);
    CXType type = clang_getCursorType(definition);
    g_autofree char *name = parse_string(clang_getCursorSpelling(variable));
    if (clang_Cursor_isNull(definition) && clang_Cursor_getStorageClass(variable) == CX_SC_Extern &&
        g_hash_table_add(walk->seen, g_strdup(name)))
        pack_text(&walk->found->needs, name);
    else if (!clang_Cursor_isNull(definition) && parse_is_in_space(type, SPACE_CONSTANT))
        note_constant(walk, definition, clang_Type_getSizeOf(type));
}

static enum CXChildVisitResult note_call(CXCursor cursor, CXCursor parent, void *data)
{
    struct walk *walk = data;
    if (cursor.kind == CXCursor_FunctionDecl)
        return note_function(cursor, parent, data);
    if (defines_variable(cursor))
        note_global(walk, cursor);
    if (cursor.kind == CXCursor_DeclRefExpr)
        note_variable(walk, clang_getCursorReferenced(cursor));
    walk->has_assembly |= cursor.kind == CXCursor_GCCAsmStmt;
    CXCursor callee = cursor.kind == CXCursor_CallExpr ? clang_getCursorReferenced(cursor) : clang_getNullCursor();
    if (callee.kind != CXCursor_FunctionDecl)
        return CXChildVisit_Recurse;
    CXCursor definition = clang_getCursorDefinition(callee);
    g_autofree char *name = parse_string(clang_getCursorSpelling(callee));
    if (!clang_Cursor_isNull(definition))
        add_root(walk, definition);
    else if (g_hash_table_remove(walk->undefined, name))
        pack_text(&walk->found->needs, name);
    return CXChildVisit_Recurse;
}

void declarations_read(struct declarations *found, CXTranslationUnit unit, bool is_whole)
{
    g_autoptr(GArray) roots = g_array_new(false, false, sizeof(CXCursor));
    g_autoptr(GHashTable) undefined = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct unprinted *unprinted = unprinted_new(unit);
    struct walk walk = {found, is_whole, false, roots, undefined, seen, unprinted, identities_new(unit, unprinted)};
    clang_visitChildren(clang_getTranslationUnitCursor(unit), note_function, &walk);
    size_t entry_count = roots->len;
    for (size_t i = 0; i < roots->len; i++)
        clang_visitChildren(g_array_index(roots, CXCursor, i), note_call, &walk);
    for (size_t i = 0; walk.has_assembly && i < entry_count; i++) {
        g_autofree char *name = parse_string(clang_getCursorSpelling(g_array_index(roots, CXCursor, i)));
        if (reaches_assembly(g_array_index(roots, CXCursor, i)))
            pack_text(&found->with_assembly, name);
    }
    identities_free(walk.identities);
    unprinted_free(unprinted);
}
