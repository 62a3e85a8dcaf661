/* What decides a kernel's results though clang does not print it: pragmas on floating point, and code that libclang
 * skipped where a vendor's compiler, with macros of its own, need not have. */
#include "mock/helpers/parse.h"

#define PRAGMAS "FP_CONTRACT|ROUNDING_MODE|FENV_ROUND|float_control|clang\\s+fp\\b"
/* Names that a compiler may define, less those that follow from the language, the options or the profile. */
#define VENDORS_NAMES                                                                                                  \
    "^(?!__cplusplus|__CUDA|__HIP|__OPENCL_|__opencl_c_|__FAST_RELAXED_MATH__|__IMAGE_SUPPORT__|__EMBEDDED_PROFILE__)" \
    "(?:_[_A-Z]|FP_FAST_FMA)"

/* A place is the offset of each #include that leads to it and then its own, as text that sorts like the unit. */
struct inclusion {
    CXFile file;
    char *place;
};

struct pragma {
    char *place, *text;
    bool is_in_function;
};

struct unprinted {
    CXTranslationUnit unit;
    GArray *inclusions, *pragmas;
    GHashTable *macros; /* by name */
    GString *skipped;
};

static unsigned offset_of(CXSourceLocation location, CXFile *file)
{
    unsigned offset = 0;
    clang_getExpansionLocation(location, file, NULL, NULL, &offset);
    return offset;
}

static char *place_of(const struct unprinted *unprinted, CXSourceLocation location)
{
    CXFile file = NULL;
    unsigned offset = offset_of(location, &file);
    for (guint i = 0; i < unprinted->inclusions->len; i++)
        if (g_array_index(unprinted->inclusions, struct inclusion, i).file == file)
            return g_strdup_printf("%s%08x", g_array_index(unprinted->inclusions, struct inclusion, i).place, offset);
    return g_strdup("");
}

static void note_inclusion(CXFile file, CXSourceLocation *stack, unsigned depth, void *data)
{
    struct unprinted *unprinted = data;
    if (parse_is_clangs_file(file))
        return;
    GString *place = g_string_new(NULL);
    while (depth-- > 0)
        g_string_append_printf(place, "%08x", offset_of(stack[depth], NULL));
    g_array_append_val(unprinted->inclusions, ((struct inclusion){file, g_string_free(place, false)}));
}

static enum CXChildVisitResult note_macro(CXCursor cursor, CXCursor parent, void *macros)
{
    (void)parent;
    if (cursor.kind == CXCursor_MacroDefinition)
        parse_file_by_name(macros, cursor);
    return CXChildVisit_Continue;
}

static const GArray *find_macro(struct unprinted *unprinted, const char *name)
{
    if (!unprinted->macros) {
        unprinted->macros = parse_new_by_name();
        clang_visitChildren(clang_getTranslationUnitCursor(unprinted->unit), note_macro, unprinted->macros);
    }
    return g_hash_table_lookup(unprinted->macros, name);
}

static void add_token(GString *to, CXTranslationUnit unit, CXToken token)
{
    g_autofree char *spelling = parse_string(clang_getTokenSpelling(unit, token));
    if (clang_getTokenKind(token) != CXToken_Comment)
        g_string_append_c(g_string_append(to, spelling), ' ');
}

static void add_tokens(GString *to, CXTranslationUnit unit, CXSourceRange range)
{
    CXToken *tokens = NULL;
    unsigned count = 0;
    clang_tokenize(unit, range, &tokens, &count);
    for (unsigned i = 0; i < count; i++)
        add_token(to, unit, tokens[i]);
    clang_disposeTokens(unit, tokens, count);
}

/* Appends the definitions of the macros that the text names, and of those that they name. */
static void add_macros(struct unprinted *unprinted, GString *text)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t at = 0;;) {
        g_autofree char *word = parse_next_word(text->str, &at);
        if (!word)
            return;
        const GArray *definitions = find_macro(unprinted, word);
        if (!definitions || !g_hash_table_add(seen, (void *)definitions))
            continue;
        for (guint i = 0; i < definitions->len; i++)
            add_tokens(text, unprinted->unit, clang_getCursorExtent(g_array_index(definitions, CXCursor, i)));
    }
}

static bool has_pragma(const char *text, size_t size)
{
    static GRegex *regex;
    regex = regex ? regex : g_regex_new(PRAGMAS, G_REGEX_RAW, 0, NULL);
    return g_regex_match_full(regex, text, (gssize)size, 0, 0, NULL, NULL);
}

static bool is_skipped(const CXSourceRangeList *skipped, unsigned offset)
{
    for (unsigned i = 0; i < skipped->count; i++)
        if (offset >= offset_of(clang_getRangeStart(skipped->ranges[i]), NULL) &&
            offset < offset_of(clang_getRangeEnd(skipped->ranges[i]), NULL))
            return true;
    return false;
}

static unsigned line_of(CXTranslationUnit unit, CXToken token)
{
    unsigned line = 0;
    clang_getExpansionLocation(clang_getTokenLocation(unit, token), NULL, &line, NULL, NULL);
    return line;
}

/* A line counts as a pragma if it has one, or names a macro that has. */
static void read_pragmas(struct unprinted *unprinted, struct inclusion from)
{
    CXTranslationUnit unit = unprinted->unit;
    size_t size = 0;
    clang_getFileContents(unit, from.file, &size);
    CXToken *tokens = NULL;
    unsigned count = 0;
    clang_tokenize(unit,
                   clang_getRange(clang_getLocationForOffset(unit, from.file, 0),
                                  clang_getLocationForOffset(unit, from.file, (unsigned)size)),
                   &tokens, &count);
    CXSourceRangeList *skipped = clang_getSkippedRanges(unit, from.file);
    for (unsigned first = 0, next = 0; first < count; first = next) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (; next < count && line_of(unit, tokens[next]) == line_of(unit, tokens[first]); next++)
            add_token(text, unit, tokens[next]);
        add_macros(unprinted, text);
        unsigned offset = offset_of(clang_getTokenLocation(unit, tokens[first]), NULL);
        if (has_pragma(text->str, text->len) && !is_skipped(skipped, offset))
            g_array_append_val(unprinted->pragmas, ((struct pragma){g_strdup_printf("%s%08x", from.place, offset),
                                                                    g_strdup(text->str), false}));
    }
    clang_disposeSourceRangeList(skipped);
    clang_disposeTokens(unit, tokens, count);
}

/* Below 0 if the pragma comes before the function, and 0 inside it. */
static int locate(const struct unprinted *unprinted, const struct pragma *pragma, CXCursor function)
{
    g_autofree char *start = place_of(unprinted, clang_getRangeStart(clang_getCursorExtent(function)));
    g_autofree char *end = place_of(unprinted, clang_getRangeEnd(clang_getCursorExtent(function)));
    return strcmp(pragma->place, start) <= 0 ? -1 : strcmp(pragma->place, end) >= 0;
}

static enum CXChildVisitResult note_function(CXCursor cursor, CXCursor parent, void *data)
{
    (void)parent;
    struct unprinted *unprinted = data;
    for (guint i = 0; cursor.kind == CXCursor_FunctionDecl && i < unprinted->pragmas->len; i++) {
        struct pragma *pragma = &g_array_index(unprinted->pragmas, struct pragma, i);
        pragma->is_in_function |= locate(unprinted, pragma, cursor) == 0;
    }
    return CXChildVisit_Continue;
}

static int compare_places(const void *a, const void *b)
{
    return strcmp(((const struct pragma *)a)->place, ((const struct pragma *)b)->place);
}

static bool asks_vendor(struct unprinted *unprinted, const char *text)
{
    static GRegex *regex;
    regex = regex ? regex : g_regex_new(VENDORS_NAMES, G_REGEX_RAW, 0, NULL);
    g_autoptr(GPtrArray) names = conditions_list_names(text);
    for (guint i = 0; i < names->len; i++)
        if (g_regex_match(regex, names->pdata[i], 0, NULL) && !find_macro(unprinted, names->pdata[i]))
            return true;
    return false;
}

/* All of it, since the vendor's branch may define a macro that another condition asks about. */
static void read_skipped(struct unprinted *unprinted)
{
    CXSourceRangeList *skipped = clang_getAllSkippedRanges(unprinted->unit);
    for (unsigned i = 0; i < skipped->count; i++)
        if (!parse_is_clangs(clang_getRangeStart(skipped->ranges[i])))
            add_tokens(unprinted->skipped, unprinted->unit, skipped->ranges[i]);
    clang_disposeSourceRangeList(skipped);
    add_macros(unprinted, unprinted->skipped);
}

struct unprinted *unprinted_new(CXTranslationUnit unit)
{
    struct unprinted *unprinted = g_new(struct unprinted, 1);
    *unprinted = (struct unprinted){unit, g_array_new(false, false, sizeof(struct inclusion)),
                                    g_array_new(false, false, sizeof(struct pragma)), NULL, g_string_new(NULL)};
    clang_getInclusions(unit, note_inclusion, unprinted);
    const struct inclusion *inclusions = (const struct inclusion *)unprinted->inclusions->data;
    bool has_pragmas = false;
    bool depends_on_vendor = false;
    for (guint i = 0; i < unprinted->inclusions->len; i++) {
        size_t size = 0;
        const char *text = clang_getFileContents(unit, inclusions[i].file, &size);
        has_pragmas |= text && has_pragma(text, size);
        depends_on_vendor = depends_on_vendor || (text && asks_vendor(unprinted, text));
    }
    for (guint i = 0; has_pragmas && i < unprinted->inclusions->len; i++)
        read_pragmas(unprinted, inclusions[i]);
    g_array_sort(unprinted->pragmas, compare_places);
    if (has_pragmas)
        clang_visitChildren(clang_getTranslationUnitCursor(unit), note_function, unprinted);
    if (depends_on_vendor)
        read_skipped(unprinted);
    return unprinted;
}

void unprinted_free(struct unprinted *unprinted)
{
    for (guint i = 0; i < unprinted->inclusions->len; i++)
        g_free(g_array_index(unprinted->inclusions, struct inclusion, i).place);
    for (guint i = 0; i < unprinted->pragmas->len; i++) {
        g_free(g_array_index(unprinted->pragmas, struct pragma, i).place);
        g_free(g_array_index(unprinted->pragmas, struct pragma, i).text);
    }
    g_array_unref(unprinted->inclusions);
    g_array_unref(unprinted->pragmas);
    g_clear_pointer(&unprinted->macros, g_hash_table_unref);
    g_string_free(unprinted->skipped, true);
    g_free(unprinted);
}

void unprinted_add_pragmas(const struct unprinted *unprinted, GString *to, CXCursor function)
{
    bool has_own = false;
    for (guint i = 0; i < unprinted->pragmas->len; i++) {
        const struct pragma *pragma = &g_array_index(unprinted->pragmas, struct pragma, i);
        int order = locate(unprinted, pragma, function);
        has_own |= order == 0;
        if (order == 0 || (order < 0 && !pragma->is_in_function))
            g_string_append(to, pragma->text);
    }
    if (has_own) /* for their places */
        add_tokens(to, unprinted->unit, clang_getCursorExtent(function));
}

const char *unprinted_skipped(const struct unprinted *unprinted)
{
    return unprinted->skipped->str;
}
