#include "report/page.h"

#include "base/embedded.h"
#include "base/files.h"

#include <glib.h>

extern const struct embedded_file page_frame[], page_style[], page_scripts[];

static char *join(const struct embedded_file *files)
{
    GString *text = g_string_new(NULL);
    for (; files->name; files++)
        g_string_append_printf(text, "%s\n", files->text);
    return g_string_free(text, false);
}

/* The Content-Security-Policy lets nothing run or apply but the texts that it names in this way. */
static char *policy_hash(const char *text)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text, -1);
    guint8 digest[32];
    gsize size = sizeof digest;
    g_checksum_get_digest(checksum, digest, &size);
    g_autofree char *encoded = g_base64_encode(digest, size);
    return g_strconcat("sha256-", encoded, NULL);
}

/* Only `<` can end a script element, and JSON has it only within strings. */
static int append_inert(const char *text, size_t size, void *out)
{
    for (const char *end = text + size; text < end; text++) {
        if (*text == '<')
            g_string_append(out, "\\u003c");
        else
            g_string_append_c(out, *text);
    }
    return 0;
}

bool page_write(const json_t *data, int fd)
{
    const char *style = page_style->text;
    g_autofree char *script = join(page_scripts);
    g_autofree char *style_hash = policy_hash(style);
    g_autofree char *script_hash = policy_hash(script);
    const char *const parts[][2] = {
        {"{{style_hash}}", style_hash}, {"{{script_hash}}", script_hash}, {"{{style}}", style}, {"{{script}}", script}};
    /* The data comes last, so that no marker is looked for in it. */
    g_auto(GStrv) halves = g_strsplit(page_frame->text, "{{data}}", 2);
    g_autoptr(GString) page = g_string_new(halves[0]);
    g_autoptr(GString) tail = g_string_new(halves[1]);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        g_string_replace(page, parts[i][0], parts[i][1], 1);
        g_string_replace(tail, parts[i][0], parts[i][1], 1);
    }
    json_dump_callback(data, append_inert, page, JSON_COMPACT);
    g_string_append(page, tail->str);
    return file_write_all(fd, page->str, page->len);
}
