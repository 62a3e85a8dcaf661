#include "mock/recorded/index.h"

#include "base/crew.h"
#include "mock/recorded/recorded.h"
#include "trace/note.h"

#include <errno.h>
#include <fcntl.h>
#include <lz4.h>
#include <stdlib.h>
#include <unistd.h>

enum { BATCH_BLOCKS = 128, BLOCKS_A_HAND = 4 };

const void *index_table(const struct index *index, enum index_table table, size_t row_bytes, size_t *count)
{
    struct extent extent = ((const struct index_header *)index->bytes)->tables[table];
    *count = extent.size / row_bytes;
    return index->bytes + extent.offset;
}

const void *index_bytes(const struct index *index, struct extent extent)
{
    return extent.offset <= index->size && extent.size <= index->size - extent.offset ? index->bytes + extent.offset
                                                                                      : NULL;
}

size_t index_search(const void *rows, size_t count, size_t row_bytes, struct source source)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (source_compare((const uint8_t *)rows + middle * row_bytes, &source) < 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

const struct launch_record *index_launch(const struct index *index, size_t row)
{
    size_t count = 0;
    const struct extent *rows = index_table(index, INDEX_LAUNCHES, sizeof *rows, &count);
    const struct launch_record *record = row < count ? index_bytes(index, rows[row]) : NULL;
    return record && launch_record_size(record) == rows[row].size ? record : NULL;
}

bool index_find_key(const struct index *index, struct digest key, size_t *row)
{
    size_t count = 0;
    const struct source *rows = index_table(index, INDEX_KEYS, sizeof *rows, &count);
    size_t found = index_search(rows, count, sizeof *rows, (struct source){key, 0});
    if (found == count || !digest_equals(rows[found].symbol, key))
        return false;
    *row = rows[found].offset;
    return true;
}

static const struct index_result *find_result(struct index *index, struct source source)
{
    size_t count = 0;
    const struct index_result *rows = index_table(index, INDEX_RESULTS, sizeof *rows, &count);
    size_t first = index_search(rows, count, sizeof *rows, source);
    size_t end = index_search(rows, count, sizeof *rows, (struct source){source.symbol, source.offset + 1});
    if (end - first > 1 && (index->turns || (index->turns = calloc(count, sizeof *index->turns))))
        return &rows[first + index->turns[first]++ % (end - first)];
    for (const struct index_result *each = rows + end; each-- > rows;) {
        uint64_t distance = source.offset - each->source.offset;
        if (!digest_equals(each->source.symbol, source.symbol) || distance >= TRACE_BLOCK_BYTES)
            break;
        if (distance < each->size)
            return each;
    }
    return NULL;
}

void index_rewind(struct index *index)
{
    free(index->turns);
    index->turns = NULL;
}

static bool open_file(struct index *index, uint32_t number)
{
    size_t count = 0;
    const uint64_t *stamps = index_table(index, INDEX_FILES, sizeof *stamps, &count);
    struct stat file;
    if (index->file_number != number || !descriptor_is_ours(&index->file)) {
        descriptor_finish(&index->file);
        if (number >= word_min(count, index->files.count) ||
            !descriptor_init(&index->file, open(index->files.paths[number], O_RDONLY | O_CLOEXEC)))
            return false;
    }
    index->file_number = number;
    index->is_file_checked = fstat(index->file.fd, &file) == 0 && index_stamp(&file) == stamps[number];
    return true;
}

static bool read_file(const struct index *index, uint64_t offset, size_t size, void *to)
{
    return TEMP_FAILURE_RETRY(pread(index->file.fd, to, size, (off_t)offset)) == (ssize_t)size;
}

static bool unpack(const struct index *index, const struct index_block *block, uint8_t *to, size_t hand)
{
    char *packed = (char *)index->block + (1 + hand) * TRACE_BLOCK_BYTES;
    bool is_read = block->stored_bytes == block->bytes
                       ? read_file(index, block->offset, block->bytes, to)
                       : read_file(index, block->offset, block->stored_bytes, packed) &&
                             LZ4_decompress_safe(packed, (char *)to, (int)block->stored_bytes, (int)block->bytes) ==
                                 (int)block->bytes;
    return is_read && (index->is_file_checked || digest_equals(block->digest, hash_digest(to, block->bytes)));
}

static bool read_part(struct index *index, const struct index_block *block, size_t skip, size_t size, uint8_t *to)
{
    if (block->file == INDEX_OWN_FILE) {
        const uint8_t *bytes = index_bytes(index, (struct extent){block->offset, block->bytes});
        return bytes && digest_equals(block->digest, hash_digest(bytes, block->bytes)) &&
               memcpy(to, bytes + skip, size);
    }
    if (!digest_equals(index->block_digest, block->digest)) {
        index->block_digest = (struct digest){0};
        if (!open_file(index, block->file) || !unpack(index, block, index->block, 0))
            return false;
        index->block_digest = block->digest;
    }
    memcpy(to, index->block + skip, size);
    return true;
}

/* Full blocks of one file, each of which goes straight to its place. */
struct batch {
    struct index *index;
    size_t count;
    const struct index_block *blocks[BATCH_BLOCKS];
    uint8_t *places[BATCH_BLOCKS];
};

static bool unpack_one(void *data, size_t number, size_t hand)
{
    const struct batch *batch = data;
    return unpack(batch->index, batch->blocks[number], batch->places[number], hand);
}

/* A cheap kernel works in the caches of all cores, and one core cannot fetch its result from memory as fast. */
static bool read_batch(struct batch *batch)
{
    size_t count = batch->count;
    batch->count = 0;
    return count == 0 || (open_file(batch->index, batch->blocks[0]->file) &&
                          crew_run(count, recorded_hands(count / BLOCKS_A_HAND), unpack_one, batch));
}

static bool add_to_batch(struct batch *batch, const struct index_block *block, uint8_t *to)
{
    bool is_due = batch->count == BATCH_BLOCKS || (batch->count && batch->blocks[0]->file != block->file);
    if (is_due && !read_batch(batch))
        return false;
    batch->blocks[batch->count] = block;
    batch->places[batch->count++] = to;
    return true;
}

bool index_read(struct index *index, struct source source, size_t size, uint8_t *to)
{
    int saved_errno = errno;
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    struct batch batch;
    batch.index = index;
    batch.count = 0;
    bool is_sound = index->block || (index->block = malloc((1UL + CREW_MOST_HANDS) * TRACE_BLOCK_BYTES));
    for (const struct index_result *result = NULL; is_sound && size > 0 && (result = find_result(index, source));) {
        size_t distance = source.offset - result->source.offset;
        size_t part = word_min(size, result->size - distance);
        is_sound = part == TRACE_BLOCK_BYTES && !digest_equals(index->block_digest, result->block.digest)
                       ? add_to_batch(&batch, &result->block, to)
                       : read_part(index, &result->block, result->skip + distance, part, to);
        to += part;
        size -= part;
        source.offset += part;
    }
    if (!is_sound || (size == 0 && !(is_sound = read_batch(&batch))))
        message("%s: a result is damaged, or cannot be read", index->path);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
    return is_sound && size == 0;
}
