#include "sweep/baseline.h"

#include "base/words.h"

enum { LONGEST_QUOTE = 100 };

void baseline_init(struct baseline *baseline)
{
    baseline->outputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
}

void baseline_finish(struct baseline *baseline)
{
    g_ptr_array_unref(baseline->outputs);
}

static bool is_known(const struct baseline *baseline, GBytes *output)
{
    return g_ptr_array_find_with_equal_func(baseline->outputs, output, g_bytes_equal, NULL);
}

void baseline_add(struct baseline *baseline, GBytes *output)
{
    if (!is_known(baseline, output))
        g_ptr_array_add(baseline->outputs, g_bytes_ref(output));
}

static GPtrArray *split_lines(GBytes *output)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(output, &size);
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) line = g_string_new("");
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '\0')
            g_string_append(line, "\\0");
        else if (bytes[i] != '\n')
            g_string_append_c(line, bytes[i]);
        if (bytes[i] == '\n' || i + 1 == size) {
            g_ptr_array_add(lines, g_strdup(line->str));
            g_string_truncate(line, 0);
        }
    }
    return lines;
}

/* The lines of `from` that are also in `other`, or those that are not. Each of the other's counts once. Borrows them.
 */
static GPtrArray *sift(const GPtrArray *from, const GPtrArray *other, bool wants_common)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < other->len; i++)
        g_hash_table_insert(counts, other->pdata[i],
                            word_pointer((uintptr_t)g_hash_table_lookup(counts, other->pdata[i]) + 1));
    GPtrArray *sifted = g_ptr_array_new();
    for (guint i = 0; i < from->len; i++) {
        uintptr_t count = (uintptr_t)g_hash_table_lookup(counts, from->pdata[i]);
        if (count)
            g_hash_table_insert(counts, from->pdata[i], word_pointer(count - 1));
        if ((count > 0) == wants_common)
            g_ptr_array_add(sifted, from->pdata[i]);
    }
    return sifted;
}

static char *quote(const char *line)
{
    g_autofree char *start = g_strndup(line, LONGEST_QUOTE);
    g_autofree char *escaped = g_strescape(start, NULL);
    return g_strdup_printf("\"%s%s\"", escaped, strlen(line) > LONGEST_QUOTE ? "..." : "");
}

static char *describe(const char *printed, const char *usual)
{
    g_autofree char *printed_quote = printed ? quote(printed) : NULL;
    g_autofree char *usual_quote = usual ? quote(usual) : NULL;
    return printed && usual ? g_strdup_printf("printed %s for %s", printed_quote, usual_quote)
           : printed        ? g_strdup_printf("also printed %s", printed_quote)
                            : g_strdup_printf("did not print %s", usual_quote);
}

/* Blanks pad numbers, so their amount says nothing. */
static GStrv split_words(const char *line)
{
    g_auto(GStrv) parts = g_strsplit_set(line, " \t", -1);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char **part = parts; *part; part++)
        if (**part)
            g_strv_builder_add(words, *part);
    return g_strv_builder_end(words);
}

/* Whether a line has the words on which the clean runs agree, in the varying line of that number. */
static bool fits_words(const GPtrArray *varying, guint number, const char *line)
{
    g_auto(GStrv) words = split_words(line);
    guint count = g_strv_length(words);
    g_auto(GStrv) first = split_words(((const GPtrArray *)varying->pdata[0])->pdata[number]);
    bool *varies = g_new0(bool, count + 1);
    bool has_shape = true;
    for (guint run = 1; run < varying->len && has_shape; run++) {
        g_auto(GStrv) other = split_words(((const GPtrArray *)varying->pdata[run])->pdata[number]);
        has_shape = g_strv_length(other) == g_strv_length(first);
        for (guint i = 0; has_shape && i < count && first[i]; i++)
            varies[i] |= strcmp(first[i], other[i]) != 0;
    }
    bool fits = count == g_strv_length(first);
    for (guint i = 0; fits && i < count; i++)
        fits = varies[i] || strcmp(words[i], first[i]) == 0;
    g_free(varies);
    return fits || !has_shape;
}

/* `varying` has for each clean run its lines that some other lacks, and `rest` is the same of the output. */
static char *compare_varying(const GPtrArray *varying, const GPtrArray *rest)
{
    const GPtrArray *first = varying->pdata[0];
    for (guint run = 1; run < varying->len; run++)
        if (((const GPtrArray *)varying->pdata[run])->len != first->len)
            return NULL;
    for (guint i = 0; i < MAX(first->len, rest->len); i++)
        if (i >= first->len || i >= rest->len || !fits_words(varying, i, rest->pdata[i]))
            return describe(i < rest->len ? rest->pdata[i] : NULL, i < first->len ? first->pdata[i] : NULL);
    return NULL;
}

char *baseline_compare(const struct baseline *baseline, GBytes *output)
{
    if (is_known(baseline, output))
        return NULL;
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) steady = NULL;
    for (guint i = 0; i < baseline->outputs->len; i++) {
        GPtrArray *lines = split_lines(baseline->outputs->pdata[i]);
        g_autoptr(GPtrArray) before = g_steal_pointer(&steady);
        steady = sift(lines, before ? before : lines, true);
        g_ptr_array_add(runs, lines);
    }
    if (!steady)
        return NULL;
    g_autoptr(GPtrArray) lines = split_lines(output);
    g_autoptr(GPtrArray) missing = sift(steady, lines, false);
    g_autoptr(GPtrArray) rest = sift(lines, steady, false);
    g_autoptr(GPtrArray) varying = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < runs->len; i++)
        g_ptr_array_add(varying, sift(runs->pdata[i], steady, false));
    if (missing->len > 0)
        return describe(rest->len > 0 && runs->len == 1 ? rest->pdata[0] : NULL, missing->pdata[0]);
    return compare_varying(varying, rest);
}
