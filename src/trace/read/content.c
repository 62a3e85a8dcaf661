#include "trace/read/content.h"

#include <inttypes.h>
#include <lz4.h>

bool trace_call_note(const struct trace_call *call, struct trace_note *note)
{
    if (call->function->id != API_data_note)
        return false;
    uint64_t words[TRACE_NOTE_WORDS];
    for (int i = 0; i < TRACE_NOTE_WORDS; i++)
        words[i] = trace_call_number(call, i);
    memcpy(note, words, sizeof words);
    struct trace_value text = call->values[TRACE_NOTE_WORDS];
    note->text = text.bytes ? text : trace_value_of_text("");
    note->content = call->values[TRACE_NOTE_WORDS + 1];
    return true;
}

struct content content_of(struct trace_file *file, const struct trace_note *note)
{
    return (struct content){
        .file = file, .rest = trace_value_open(note->content), .total_bytes = span_bytes(&note->span)};
}

bool content_next(struct content *content)
{
    content->offset += content->bytes;
    content->bytes = word_min(content->total_bytes - content->offset, TRACE_BLOCK_BYTES);
    content->in_note = NULL;
    if (content->bytes > TRACE_INLINE_BYTES)
        return trace_block_take(&content->rest, &content->block) && content->block.stored_bytes <= content->bytes &&
               content->block.offset < INT64_MAX / 2;
    return content->bytes > 0 && (content->in_note = cursor_take(&content->rest, content->bytes));
}

bool content_is_sound(const struct trace_note *note)
{
    if (note->span.region[0] > 0 && !span_is_sound(&note->span))
        return false;
    struct content content = content_of(NULL, note);
    while (content_next(&content))
        continue;
    return content.offset == content.total_bytes && content.rest.at == content.rest.end;
}

bool content_equals(const struct content *content, const uint8_t *bytes)
{
    return content->in_note ? memcmp(content->in_note, bytes, content->bytes) == 0
                            : digest_equals(content->block.digest, hash_digest(bytes, content->bytes));
}

static bool unpack(const struct content *content, uint8_t *to)
{
    const struct trace_block *block = &content->block;
    if (block->stored_bytes == content->bytes)
        return trace_file_read(content->file, block->offset, to, content->bytes) == content->bytes;
    g_autofree char *packed = g_malloc(block->stored_bytes);
    return trace_file_read(content->file, block->offset, packed, block->stored_bytes) == block->stored_bytes &&
           LZ4_decompress_safe(packed, (char *)to, (int)block->stored_bytes, (int)content->bytes) ==
               (int)content->bytes;
}

bool content_load(const struct content *content, uint8_t *to)
{
    if (content->in_note) {
        memcpy(to, content->in_note, content->bytes);
        return true;
    }
    bool is_whole = unpack(content, to) && content_equals(content, to);
    if (!is_whole)
        trace_file_report_damage(content->file, "the data at byte %" PRIu64 " is damaged", content->block.offset);
    return is_whole;
}

/* Content that is in memory. A few bytes of a note can name a block again, so its size is no bound on theirs. */
struct whole {
    GBytes *blocks; /* as its note has them */
    GBytes *shared; /* not a reference */
    size_t size;
    uint8_t bytes[];
};

static GHashTable *wholes; /* by their blocks */
static uint64_t held_bytes;

static void free_whole(void *data)
{
    struct whole *whole = data;
    if (g_hash_table_lookup(wholes, whole->blocks) == whole)
        g_hash_table_remove(wholes, whole->blocks);
    held_bytes -= whole->size;
    g_bytes_unref(whole->blocks);
    g_free(whole);
}

static struct whole *new_whole(const struct content *content, GBytes *blocks)
{
    uint64_t size = content->total_bytes;
    if (size > CONTENT_WHOLE_LIMIT - held_bytes) {
        trace_file_report_damage(content->file,
                                 "with one of %" PRIu64 " bytes, too many included files and binaries are in use; the "
                                 "limit is 1 GiB",
                                 size);
        return NULL;
    }
    struct whole *whole = g_try_malloc0(sizeof *whole + size + 1);
    if (!whole) {
        trace_file_report_damage(content->file, "there is no memory for a file or a binary of %" PRIu64 " bytes", size);
        return NULL;
    }
    whole->blocks = g_bytes_ref(blocks);
    whole->size = size;
    whole->shared = g_bytes_new_with_free_func(whole->bytes, size, free_whole, whole);
    held_bytes += size;
    return whole;
}

GBytes *content_load_whole(struct content content)
{
    if (!wholes)
        wholes = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    g_autoptr(GBytes) blocks = g_bytes_new(content.rest.at, cursor_size(content.rest));
    struct whole *whole = g_hash_table_lookup(wholes, blocks);
    if (whole && whole->size == content.total_bytes)
        return g_bytes_ref(whole->shared);
    if (!(whole = new_whole(&content, blocks)))
        return NULL;
    g_autoptr(GBytes) shared = whole->shared;
    while (content_next(&content))
        if (!content_load(&content, whole->bytes + content.offset))
            return NULL;
    g_hash_table_replace(wholes, whole->blocks, whole);
    return g_steal_pointer(&shared);
}
