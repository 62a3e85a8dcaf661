#include "analysis/suppressions.h"

#include "analysis/symbols.h"
#include "base/bom.h"
#include "base/suggestion.h"

#include <errno.h>
#include <stdio.h>

enum { MOST_BYTES = 1 << 20 };

struct suppressions {
    GPtrArray *patterns[RULE_COUNT]; /* GPatternSpec */
    struct symbols *symbols;
};

void suppressions_free(struct suppressions *suppressions)
{
    if (!suppressions)
        return;
    for (size_t i = 0; i < RULE_COUNT; i++)
        g_ptr_array_unref(suppressions->patterns[i]);
    symbols_free(suppressions->symbols);
    g_free(suppressions);
}

static bool add_line(struct suppressions *suppressions, char *line, struct problem *problem)
{
    if (!g_utf8_validate(line, -1, NULL))
        return problem_set(problem, "this line is not in UTF-8; save the file as UTF-8");
    char *colon = strchr(line, ':');
    if (colon)
        *colon = 0;
    const char *pattern = colon ? g_strstrip(colon + 1) : "*";
    g_autofree char *name = g_strdelimit(g_ascii_strdown(g_strstrip(line), -1), "_", '-');
    if (!*pattern)
        return problem_set(problem, "nothing follows the colon; write RULE or RULE:PATTERN");
    struct suggestion suggestion = {.typed = name};
    bool is_known = false;
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        suggestion_consider(&suggestion, rule_name(rule));
        if (!g_pattern_match_simple(name, rule_name(rule)))
            continue;
        g_ptr_array_add(suppressions->patterns[rule], g_pattern_spec_new(pattern));
        is_known = true;
    }
    g_autofree char *escaped = g_strescape(name, NULL);
    return is_known || problem_set(problem, "no rule is named \"%.60s\"%s", escaped, suggestion.text);
}

static char *read_text(const char *path, struct problem *problem)
{
    char *text = g_malloc(MOST_BYTES + 1);
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(text, 1, MOST_BYTES + 1, file) : 0;
    bool is_read = file && !ferror(file);
    int cause = errno;
    if (file)
        fclose(file);
    if (is_read && size <= MOST_BYTES && !memchr(text, 0, size)) {
        text[size] = 0;
        return text;
    }
    g_free(text);
    if (is_read)
        problem_set(problem, "%s is not a file of suppressions, which is UTF-8 text of at most 1 MiB", path);
    else
        problem_set(problem, "cannot read %s: %s", path, g_strerror(cause));
    return NULL;
}

/* Inside a word, such as a path, the sign is no comment. */
static void cut_comment(char *line)
{
    char *sign = strchr(line, '#');
    while (sign && sign > line && !g_ascii_isspace(sign[-1]))
        sign = strchr(sign + 1, '#');
    if (sign)
        *sign = 0;
}

struct suppressions *suppressions_read(const char *path, struct problem *problem)
{
    g_autofree char *text = read_text(path, problem);
    if (!text)
        return NULL;
    struct suppressions *suppressions = g_new0(struct suppressions, 1);
    suppressions->symbols = symbols_new();
    for (size_t i = 0; i < RULE_COUNT; i++)
        suppressions->patterns[i] = g_ptr_array_new_with_free_func((GDestroyNotify)g_pattern_spec_free);
    g_auto(GStrv) lines = g_regex_split_simple("\\r\\n?|\\n", text + bom_bytes(text, SIZE_MAX), G_REGEX_RAW, 0);
    for (size_t i = 0; lines[i]; i++) {
        struct problem fault;
        cut_comment(lines[i]);
        if (*g_strstrip(lines[i]) && !add_line(suppressions, lines[i], &fault)) {
            problem_set(problem, "%s:%zu: %s", path, i + 1, fault.text);
            suppressions_free(suppressions);
            return NULL;
        }
    }
    return suppressions;
}

/* A path matches by its last part too. It may hold any bytes, but GLib takes only UTF-8. */
static bool matches(GPatternSpec *pattern, const char *raw_name)
{
    g_autofree char *name = raw_name ? g_utf8_make_valid(raw_name, -1) : NULL;
    const char *slash = name ? strrchr(name, '/') : NULL;
    return name &&
           (g_pattern_spec_match_string(pattern, name) || (slash && g_pattern_spec_match_string(pattern, slash + 1)));
}

static bool matches_site(struct suppressions *suppressions, GPatternSpec *pattern, const struct site *site)
{
    bool is_match = site->function && (matches(pattern, site->function->name) || matches(pattern, site->kernel));
    const GArray *frames = is_match ? NULL : symbols_of_frames(suppressions->symbols, site->frames);
    for (guint i = 0; frames && i < frames->len && !is_match; i++) {
        const struct frame *frame = &g_array_index(frames, struct frame, i);
        g_autofree char *line = frame->file ? g_strdup_printf("%s:%d", frame->file, frame->line) : NULL;
        is_match = matches(pattern, frame->function) || matches(pattern, frame->file) || matches(pattern, line) ||
                   matches(pattern, frame->module);
    }
    return is_match;
}

bool suppressions_match(void *data, const struct finding *finding)
{
    struct suppressions *suppressions = data;
    const GPtrArray *patterns = suppressions->patterns[finding->rule];
    for (guint i = 0; i < patterns->len; i++)
        for (size_t call = 0; call < FINDING_MOST_CALLS; call++)
            if (matches_site(suppressions, patterns->pdata[i], &finding->calls[call].site))
                return true;
    return false;
}
