#include "cli/replaying.h"

#include "base/bom.h"
#include "base/files.h"
#include "cli/choices.h"

#include <glib.h>
#include <stdlib.h>

/* A source as people save it: a compiler takes CRLF, but not always a BOM, and never UTF-16. */
static GBytes *read_source(const char *path, struct problem *problem)
{
    struct blob text = {0};
    GBytes *source = NULL;
    bool is_read = file_read_all(path, &text);
    size_t mark = bom_bytes(text.bytes, text.size);
    if (!is_read)
        problem_set(problem, "cannot read %s: %m", path);
    else if (text.size == 0)
        problem_set(problem, "%s is empty", path);
    else if (memchr(text.bytes, '\0', text.size))
        problem_set(problem, "%s is not a source in UTF-8: it is in UTF-16, or a binary", path);
    else
        source = g_bytes_new(text.bytes + mark, text.size - mark);
    blob_free(&text);
    return source;
}

bool setting_parse_replacement(const char *text, void *value, struct problem *problem)
{
    GHashTable **replacements = value;
    const char *digits = text + (g_str_has_prefix(text, "program#") ? strlen("program#") : 0);
    char *rest = NULL;
    uint64_t number = g_ascii_isdigit(*digits) ? g_ascii_strtoull(digits, &rest, 10) : 0;
    if (number == 0 || *rest != '=')
        return problem_set(problem, "'%s' is not N=FILE, where N is the number of a program as `cltap dump` shows it",
                           text);
    GBytes *source = read_source(rest + 1, problem);
    if (!*replacements)
        *replacements = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    return source && (g_hash_table_insert(*replacements, word_pointer(number), source) ||
                      problem_set(problem, "program#%" G_GUINT64_FORMAT " is replaced twice", number));
}

bool setting_parse_driver(const char *text, void *value, struct problem *problem)
{
    (void)problem;
    g_autofree char *absolute = choices_absolute_driver(text);
    *(const char **)value = g_intern_string(absolute);
    return true;
}

bool replaying_settle_mock(struct problem *problem)
{
    struct settings settings;
    return settings_from_environment(&settings, problem) &&
           (!settings.profile || choices_settle_mock(&settings, problem));
}
