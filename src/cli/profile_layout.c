#include "cli/profile.h"

#include <glib.h>

enum { LINE_WIDTH = 120, INDENT = 2 };

static char *on_one_line(const json_t *json)
{
    return json_dumps(json, JSON_ENCODE_ANY);
}

static bool fits(const GString *text, const char *more)
{
    const char *line_feed = strrchr(text->str, '\n');
    return strlen(line_feed ? line_feed : text->str) + strlen(more) < LINE_WIDTH - 1;
}

/* NOLINTNEXTLINE(misc-no-recursion): a profile's JSON is four levels deep */
static void lay_out(GString *text, json_t *json, int depth)
{
    g_autofree char *line = on_one_line(json);
    bool is_object = json_is_object(json);
    if ((depth > 0 && fits(text, line)) || (!is_object && !json_is_array(json))) {
        g_string_append(text, line);
        return;
    }
    g_string_append_c(text, is_object ? '{' : '[');
    void *member = json_object_iter(json);
    for (size_t i = 0; i < json_object_size(json) + json_array_size(json); i++) {
        json_t *value = is_object ? json_object_iter_value(member) : json_array_get(json, i);
        g_string_append(text, i ? "," : "");
        /* Names follow each other; sentences and structures get a line each. */
        const char *name = is_object ? NULL : json_string_value(value);
        g_autofree char *quoted = name && !strchr(name, ' ') ? on_one_line(value) : NULL;
        if (i && quoted && fits(text, quoted))
            g_string_append_c(text, ' ');
        else
            g_string_append_printf(text, "\n%*s", (depth + 1) * INDENT, "");
        if (is_object) {
            g_string_append_printf(text, "\"%s\": ", json_object_iter_key(member));
            member = json_object_iter_next(json, member);
        }
        lay_out(text, value, depth + 1);
    }
    g_string_append_printf(text, "\n%*s%c", depth * INDENT, "", is_object ? '}' : ']');
}

char *profile_layout(json_t *object)
{
    GString *text = g_string_new(NULL);
    lay_out(text, object, 0);
    return g_string_free(g_string_append_c(text, '\n'), false);
}
