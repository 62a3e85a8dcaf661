#include "trace/read/stream_commons.h"

static guint hash_stack(const void *frames)
{
    size_t size = 0;
    const void *bytes = g_bytes_get_data((GBytes *)frames, &size);
    return bytes ? trace_check(bytes, size) : 0;
}

void stream_commons_init(struct stream_commons *commons)
{
    layouts_init(&commons->layouts);
    commons->stacks = g_hash_table_new_full(hash_stack, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

void stream_commons_finish(struct stream_commons *commons)
{
    layouts_finish(&commons->layouts);
    g_hash_table_unref(commons->stacks);
}

GBytes *stream_commons_stack(struct stream_commons *commons, struct trace_value frames)
{
    g_autoptr(GBytes) copy = g_bytes_new(frames.bytes, frames.word);
    GBytes *shared = g_hash_table_lookup(commons->stacks, copy);
    if (!shared)
        g_hash_table_add(commons->stacks, shared = g_bytes_ref(copy));
    return g_bytes_ref(shared);
}
