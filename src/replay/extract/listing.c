#include "replay/extract/listing.h"

#include "base/words.h"
#include "replay/extract/literal.h"

#include <inttypes.h>

enum { LINE_COLUMNS = 120, FUNCTION_STATEMENTS = 250 };

#define NAME_LETTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

struct definition {
    const char *name, *text;
    const char *type; /* of a variable, and then the text is its declarator */
};

struct statement {
    const char *text, *only_if;
    uint64_t seq;
};

/* A name, a number, a comment, a quoted constant or one character. */
static size_t token_length(const char *at)
{
    if (g_str_has_prefix(at, "/*"))
        return (size_t)(strstr(at + 2, "*/") + 2 - at);
    if (*at != '"' && *at != '\'')
        return MAX(strspn(at, NAME_LETTERS), 1);
    size_t length = 1;
    while (at[length] != *at)
        length += at[length] == '\\' ? 2 : 1;
    return length + 1;
}

static void put_definition(struct listing *listing, struct definition definition)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(listing->places, definition.name));
    if (!place) {
        place = g_array_set_size(listing->definitions, listing->definitions->len + 1)->len;
        g_hash_table_insert(listing->places, (char *)definition.name, word_pointer(place));
    }
    g_array_index(listing->definitions, struct definition, place - 1) = definition;
}

/* A paragraph defines the name after #define or before the first bracket or punctuation; a variable of a structure
 * without a name is at its end. */
static const char *paragraph_name(struct listing *listing, const char *text)
{
    const char *close = strstr(text, "\n} ");
    const char *at = close ? close + strspn(close, "\n} *") : text;
    for (size_t length = 0; *at; at += length) {
        length = token_length(at);
        const char *next = at + length;
        if (strchr(NAME_LETTERS, *at) && (strchr("(),;", *next) || g_str_has_prefix(next, " {") ||
                                          g_str_has_prefix(next, " =") || g_str_has_prefix(next, " '")))
            return g_string_chunk_insert_len(listing->texts, at, (gssize)length);
    }
    g_assert_not_reached();
}

static void define_paragraphs(struct listing *listing, const char *source)
{
    g_autoptr(GRegex) lint = g_regex_new(" */\\* NOLINT.*\\*/", 0, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(lint, source, -1, 0, "", 0, NULL);
    g_auto(GStrv) paragraphs = g_strsplit(g_strchomp(plain), "\n\n", -1);
    char **text = paragraphs + 1;
    if (!listing->includes)
        listing->includes = g_string_chunk_insert(listing->texts, *text++);
    for (; *text; text++)
        listing_define(listing, paragraph_name(listing, *text), "%s", *text);
}

void listing_init(struct listing *listing)
{
    *listing = (struct listing){
        .texts = g_string_chunk_new(1 << 16),
        .definitions = g_array_new(false, true, sizeof(struct definition)),
        .places = g_hash_table_new(g_str_hash, g_str_equal),
        .statements = g_array_new(false, false, sizeof(struct statement)),
        .conditions = g_hash_table_new(g_str_hash, g_str_equal),
    };
    for (const struct embedded_file *file = listing_runtime; file->name; file++)
        define_paragraphs(listing, file->text);
}

void listing_finish(struct listing *listing)
{
    g_string_chunk_free(listing->texts);
    g_array_unref(listing->definitions);
    g_hash_table_unref(listing->places);
    g_array_unref(listing->statements);
    g_hash_table_unref(listing->conditions);
}

bool listing_has(const struct listing *listing, const char *name)
{
    return g_hash_table_contains(listing->places, name);
}

G_GNUC_PRINTF(2, 0) static const char *keep(struct listing *listing, const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    return g_string_chunk_insert(listing->texts, text);
}

void listing_define(struct listing *listing, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_definition(listing, (struct definition){g_string_chunk_insert(listing->texts, name),
                                                keep(listing, format, arguments), NULL});
    va_end(arguments);
}

const char *listing_declare(struct listing *listing, const char *type, const char *name, const char *suffix)
{
    g_autoptr(GString) unique = g_string_new(name);
    g_strcanon(unique->str, NAME_LETTERS, '_');
    if (listing_has(listing, unique->str))
        g_string_append_printf(unique, "_%u", listing->definitions->len);
    g_autofree char *base = g_strndup(type, strcspn(type, "*"));
    g_autofree char *declarator = g_strconcat(type + strlen(base), unique->str, suffix, NULL);
    struct definition definition = {g_string_chunk_insert(listing->texts, unique->str),
                                    g_string_chunk_insert(listing->texts, declarator),
                                    g_string_chunk_insert_const(listing->texts, g_strchomp(base))};
    put_definition(listing, definition);
    return definition.name;
}

void listing_add(struct listing *listing, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct statement statement = {keep(listing, format, arguments), listing->only_if, listing->seq};
    va_end(arguments);
    g_array_append_val(listing->statements, statement);
}

void listing_remark(struct listing *listing, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *remark = literal_remark(keep(listing, format, arguments));
    va_end(arguments);
    listing_add(listing, "%s", "");
    listing_add(listing, "/* %s */", remark);
}

static void mark_used(const struct listing *listing, const char *text, bool *is_used)
{
    char name[128];
    for (size_t length = 0; *text; text += length) {
        length = token_length(text);
        if (length >= sizeof name || !(g_ascii_isalpha(*text) || *text == '_'))
            continue;
        *(char *)mempcpy(name, text, length) = '\0';
        is_used[GPOINTER_TO_UINT(g_hash_table_lookup(listing->places, name))] = true;
    }
}

/* Breaks lines after commas and between strings, outside braces where that is enough. */
static void print_wrapped(GString *to, const char *text, const char *indent)
{
    size_t line = to->len;
    g_string_append(to, indent);
    size_t gap = 0;
    int depth = 0, gap_depth = 0;
    for (size_t length = 0; *text; text += length) {
        length = token_length(text);
        depth += (*text == '{') - (*text == '}');
        bool is_gap = *text == ' ' && (text[-1] == ',' || text[1] == '"' || text[-1] == '|');
        if (is_gap && (!gap || depth <= gap_depth || gap - line < LINE_COLUMNS / 2))
            gap = to->len, gap_depth = depth;
        g_string_append_len(to, text, (gssize)length);
        if (gap && to->len - line > LINE_COLUMNS) {
            g_string_insert(to, (gssize)gap, *indent ? "\n         " : "\n   ");
            line = gap + 1;
            gap = 0;
        }
    }
}

static void print_definitions(const struct listing *listing, const bool *is_used, GString *to)
{
    bool was_short = false;
    for (guint i = 0; i < listing->definitions->len; i++) {
        const struct definition *definition = &g_array_index(listing->definitions, struct definition, i);
        if (!is_used[i + 1] || definition->type)
            continue;
        bool is_short = !strchr(definition->text, '\n');
        g_string_append(to, is_short && was_short ? "" : "\n");
        if (is_short && *definition->text != '#')
            print_wrapped(to, definition->text, "");
        else
            g_string_append(to, definition->text);
        g_string_append_c(to, '\n');
        was_short = is_short;
    }
}

/* One declaration for each type. */
static void print_variables(const struct listing *listing, bool *is_used, GString *to)
{
    const struct definition *all = (struct definition *)listing->definitions->data;
    g_string_append_c(to, '\n');
    for (guint first = 0; first < listing->definitions->len; first++) {
        if (!is_used[first + 1] || !all[first].type)
            continue;
        g_autoptr(GString) text = g_string_new(NULL);
        g_string_printf(text, "static %s ", all[first].type);
        for (guint i = first; i < listing->definitions->len; i++) {
            if (is_used[i + 1] && all[i].type == all[first].type) {
                g_string_append(g_string_append(text, i > first ? ", " : ""), all[i].text);
                is_used[i + 1] = false;
            }
        }
        print_wrapped(to, g_string_append_c(text, ';')->str, "");
        g_string_append_c(to, '\n');
    }
}

static void print_statements(const struct statement *statements, guint count, GString *to)
{
    uint64_t seq = 0;
    for (guint i = 0; i < count; i++) {
        const char *text = statements[i].text;
        bool is_numbered = statements[i].seq && statements[i].seq != seq && *text && *text != '/';
        if (*text)
            print_wrapped(to, text, "    ");
        if (is_numbered)
            g_string_append_printf(to, " /* call %" PRIu64 " */", seq = statements[i].seq);
        if (*text || !g_str_has_suffix(to->str + to->len - 2, "{\n"))
            g_string_append_c(to, '\n');
    }
}

/* Compilers need time and stack that grow faster than a function does. */
static void print_functions(const GArray *statements, GString *to)
{
    const struct statement *all = (struct statement *)statements->data;
    g_autoptr(GString) body = g_string_new("{\n    set_up(argc, argv);\n");
    bool is_split = statements->len > 2 * FUNCTION_STATEMENTS;
    for (guint first = 0, part = 1; is_split && first < statements->len; first += FUNCTION_STATEMENTS, part++) {
        g_string_append_printf(to, "\nstatic void part%u(void)\n{\n", part);
        print_statements(all + first, MIN(statements->len - first, FUNCTION_STATEMENTS), to);
        g_string_append(to, "}\n");
        g_string_append_printf(body, "    part%u();\n", part);
    }
    if (!is_split)
        print_statements(all, statements->len, body);
    g_string_append_printf(to, "\nint main(int argc, char **argv)\n%s    return report();\n}\n", body->str);
}

void listing_print(const struct listing *listing, GString *to)
{
    g_autofree bool *is_used = g_new0(bool, listing->definitions->len + 1);
    mark_used(listing, "set_up report", is_used);
    g_autoptr(GArray) kept = g_array_new(false, false, sizeof(struct statement));
    for (guint i = 0; i < listing->statements->len; i++) {
        struct statement statement = g_array_index(listing->statements, struct statement, i);
        if (statement.only_if && !g_hash_table_contains(listing->conditions, statement.only_if))
            continue;
        mark_used(listing, statement.text, is_used);
        g_array_append_val(kept, statement);
    }
    for (guint i = listing->definitions->len; i > 0; i--) {
        const struct definition *definition = &g_array_index(listing->definitions, struct definition, i - 1);
        if (is_used[i])
            mark_used(listing, definition->type ? definition->type : definition->text, is_used);
    }
    g_string_append_printf(to, "%s\n", listing->includes);
    print_definitions(listing, is_used, to);
    print_variables(listing, is_used, to);
    print_functions(kept, to);
}
