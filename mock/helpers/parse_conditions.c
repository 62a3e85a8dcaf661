/* pocl has macros that libclang lacks: those of the host's processor, and one for each built-in function. An #if
 * that asks about one of them would choose other code there. */
#include "mock/helpers/parse.h"

static enum CXChildVisitResult note_predefined(CXCursor cursor, CXCursor parent, void *names)
{
    (void)parent;
    if (cursor.kind != CXCursor_MacroDefinition)
        return CXChildVisit_Continue;
    CXSourceLocation location = clang_getCursorLocation(cursor);
    CXFile file = NULL;
    clang_getExpansionLocation(location, &file, NULL, NULL, NULL);
    if (!file || parse_is_clangs(location))
        g_hash_table_add(names, parse_string(clang_getCursorSpelling(cursor)));
    return CXChildVisit_Continue;
}

GHashTable *conditions_list_predefined(CXTranslationUnit unit)
{
    /* The preprocessor's own have no definition to find. */
    static const char *const own[] = {"defined", "__FILE__", "__LINE__", "__COUNTER__", "__DATE__", "__TIME__"};
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        g_hash_table_add(names, g_strdup(own[i]));
    clang_visitChildren(clang_getTranslationUnitCursor(unit), note_predefined, names);
    return names;
}

GPtrArray *conditions_list_names(const char *text)
{
    GPtrArray *list = g_ptr_array_new_with_free_func(g_free);
    static GRegex *conditions;
    static GRegex *names;
    if (!conditions) {
        conditions = g_regex_new(
            "^(?:\\xef\\xbb\\xbf)?[ \\t]*#[ \\t]*(?:if(?:n?def)?|elif)\\b((?:\\\\\\R|[^\\r\\n/\\\\]++|/(?![/*]))*+)",
            G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
        names = g_regex_new("\"[^\"]*\"|\\b(?:__has_|__is_)\\w+(?:\\s*\\([^)]*\\))?|\\b([A-Za-z_]\\w*)", G_REGEX_RAW, 0,
                            NULL);
    }
    g_autoptr(GMatchInfo) line = NULL;
    for (g_regex_match(conditions, text, 0, &line); g_match_info_matches(line); g_match_info_next(line, NULL)) {
        g_autofree char *condition = g_match_info_fetch(line, 1);
        g_autoptr(GMatchInfo) word = NULL;
        for (g_regex_match(names, condition, 0, &word); g_match_info_matches(word); g_match_info_next(word, NULL)) {
            g_autofree char *name = g_match_info_fetch(word, 1);
            if (name && *name)
                g_ptr_array_add(list, g_steal_pointer(&name));
        }
    }
    return list;
}

void conditions_undefine(struct blob *to, const char *text, GHashTable *settled)
{
    g_autoptr(GPtrArray) names = conditions_list_names(text);
    for (guint i = 0; i < names->len; i++)
        if (g_hash_table_add(settled, g_strdup(names->pdata[i])))
            blob_add_format(to, "#undef %s\n", (const char *)names->pdata[i]);
}
