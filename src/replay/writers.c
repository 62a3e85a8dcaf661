#include "replay/writers.h"

/* A longer history is cut off. */
enum { DEEPEST = 1024 };

struct writer *writers_ref(struct writer *writers)
{
    if (writers)
        writers->count++;
    return writers;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST */
void writers_unref(struct writer *writers)
{
    while (writers && --writers->count == 0) {
        struct writer *older = writers->older;
        writers_unref(writers->source);
        if (writers->kernel_name)
            g_ref_string_release(writers->kernel_name);
        if (writers->params)
            g_array_unref(writers->params);
        g_free(writers);
        writers = older;
    }
}

static bool hides(const struct span *span, const struct span *older)
{
    return span_bytes(span) == span_extent(span) && span->address <= older->address &&
           older->address + span_extent(older) <= span->address + span_extent(span);
}

/* Leaves out what would make the history too deep. */
static struct writer *follow(struct writer *writer, struct writer *earlier)
{
    if (!earlier || earlier->depth >= DEEPEST)
        return NULL;
    writer->depth = MAX(writer->depth, earlier->depth + 1);
    return writers_ref(earlier);
}

void writers_add(struct entity *root, struct writer writer)
{
    struct writer *older = root->memory->writers;
    while (older && hides(&writer.span, &older->span))
        older = older->older;
    writer.count = 1;
    writer.older = follow(&writer, older);
    writer.source = follow(&writer, writer.source);
    if (writer.kernel_name)
        g_ref_string_acquire(writer.kernel_name);
    if (writer.params)
        g_array_ref(writer.params);
    writers_unref(root->memory->writers);
    root->memory->writers = g_memdup2(&writer, sizeof writer);
}

bool writers_locate(const struct span *span, uint64_t address, uint64_t *offset)
{
    uint64_t rest = address - span->address;
    uint64_t slice = span->region[2] > 1 ? rest / span->pitch[1] : 0;
    rest -= slice * span->pitch[1];
    uint64_t row = span->region[1] > 1 ? rest / span->pitch[0] : 0;
    rest -= row * span->pitch[0];
    *offset = (slice * span->region[1] + row) * span->region[0] + rest;
    return address >= span->address && slice < span->region[2] && row < span->region[1] && rest < span->region[0];
}

const struct writer *writers_find(const struct writer *writers, uint64_t address, bool *is_padding)
{
    const struct writer *found = NULL;
    while (writers) {
        uint64_t offset = 0;
        if (!writers_locate(&writers->span, address, &offset)) {
            writers = writers->older;
            continue;
        }
        found = writers;
        *is_padding = found->has_padding && offset / found->scalar->bytes % 4 == 3;
        if (found->source)
            address = span_address(&found->source_span, offset);
        writers = found->source;
    }
    return found;
}
