#include "base/directives.h"
#include "base/bom.h"

#include <limits.h>

enum { END = -1 };

static bool is_break(int c)
{
    return c == '\n' || c == '\r';
}

static bool is_blank(int c)
{
    return c == ' ' || c == '\t' || c == '\f' || c == '\v' || c == '\0';
}

/* The next character, after any joins of lines. Compilers allow blanks between the backslash and the break. */
static int peek(struct directives *from)
{
    while (from->at < from->end && *from->at == '\\') {
        const char *next = from->at + 1;
        while (next < from->end && is_blank(*next))
            next++;
        if (next == from->end || !is_break(*next))
            break;
        from->at = next + (*next == '\r' && next + 1 < from->end && next[1] == '\n' ? 2 : 1);
    }
    return from->at < from->end ? (unsigned char)*from->at : END;
}

static bool is_line_over(struct directives *from)
{
    int c = peek(from);
    return c == END || is_break(c);
}

static bool take(struct directives *from, int c)
{
    bool is_there = peek(from) == c;
    from->at += is_there;
    return is_there;
}

/* Call after a slash. */
static bool skip_comment(struct directives *from)
{
    if (take(from, '/')) {
        while (!is_line_over(from))
            from->at++;
        return true;
    }
    if (!take(from, '*'))
        return false;
    while (peek(from) != END)
        if (*from->at++ == '*' && take(from, '/'))
            break;
    return true;
}

static void keep(struct blob *to, char c)
{
    if (to && (to->size || !is_blank(c)))
        blob_add(to, c ? &c : " ", 1);
}

/* A quote that is not closed ends with its line, as the apostrophes under an #if 0 must. */
static void read_quoted(struct directives *from, char closer, struct blob *to)
{
    for (bool is_escaped = false; !is_line_over(from);) {
        char c = *from->at++;
        keep(to, c);
        if (c == closer && !is_escaped)
            return;
        is_escaped = c == '\\' && !is_escaped;
    }
}

/* Goes to the end of the line. `to` may be NULL. */
static void read_line(struct directives *from, struct blob *to)
{
    while (!is_line_over(from)) {
        char c = *from->at++;
        keep(to, c == '/' && skip_comment(from) ? ' ' : c);
        if (c == '"' || c == '\'')
            read_quoted(from, c, to);
        else if (c == '<' && to && strncmp(blob_as_text(to), "include", strlen("include")) == 0)
            read_quoted(from, '>', to); /* where // starts no comment */
    }
}

static const char *read_directive(struct directives *from)
{
    from->hash = from->at++;
    from->line.size = 0;
    read_line(from, &from->line);
    return blob_as_text(&from->line);
}

const char *directives_next(struct directives *directives)
{
    for (int c = 0; (c = peek(directives)) != END;) {
        if (c == '#')
            return read_directive(directives);
        if (is_blank(c) || is_break(c) || strchr(BOM, c))
            directives->at++;
        else if (!take(directives, '/') || !skip_comment(directives))
            read_line(directives, NULL);
    }
    return NULL;
}

bool directives_may_include(const char *source, size_t bytes)
{
    if (!bytes)
        return false;
    struct directives from = {.at = source, .end = source + bytes};
    bool may = false;
    while (!may && (from.at = memchr(from.at, '#', (size_t)(from.end - from.at)))) {
        may = strstr(read_directive(&from), "include");
        /* The # may have been in a comment or a string, and then what looked like a comment may hide a directive. */
        may |= memmem(from.hash, (size_t)(from.at - from.hash), "include", strlen("include")) != NULL;
    }
    blob_free(&from.line);
    return may;
}

size_t identifier_length(const char *text)
{
    size_t length = 0;
    for (unsigned char c = 0; (c = (unsigned char)text[length]); length++)
        if (!((c | 0x20) >= 'a' && (c | 0x20) <= 'z') && c != '_' && c != '$' && c < 0x80 &&
            !(length && c >= '0' && c <= '9'))
            break;
    return length;
}

const char *directive_operand(const char *line, const char *name)
{
    size_t length = strlen(name);
    return strncmp(line, name, length) == 0 && identifier_length(line) == length ? skip_blanks(line + length) : NULL;
}

const char *directive_next_file(const char *line, const char *after)
{
    static const char *const names[] = {"include", "include_next"};
    for (size_t i = 0; i < COUNT_OF(names) && !after; i++)
        if (directive_operand(line, names[i]))
            return directive_operand(line, names[i]);
    for (const char *at = after ? after : line; (at = strstr(at, "__has_include"));) {
        at = skip_blanks(at + identifier_length(at));
        if (*at == '(')
            return skip_blanks(at + 1);
    }
    return NULL;
}

size_t directive_file_length(const char *operand)
{
    if (*operand != '"' && *operand != '<')
        return 0;
    const char *name = operand + 1;
    const char *closer = memchr(name, *operand == '<' ? '>' : '"', strnlen(name, PATH_MAX));
    return closer ? (size_t)(closer - name) : 0;
}
