#include "replay/origin.h"

struct origin *origin_new(struct origin origin)
{
    g_bytes_ref(origin.source);
    origin.options = g_strdup(origin.options);
    if (origin.files)
        build_files_ref(origin.files);
    return g_rc_box_dup(sizeof origin, &origin);
}

static void clear(void *data)
{
    struct origin *origin = data;
    g_bytes_unref(origin->source);
    g_free(origin->options);
    build_files_unref(origin->files);
}

void origin_unref(void *origin)
{
    if (origin)
        g_rc_box_release_full(origin, clear);
}
