#include "mock/recorded/known.h"

#include "base/crew.h"
#include "mock/recorded/recorded.h"

enum { BLOCK_BYTES = 128 << 10, BATCH_BLOCKS = 256, BLOCKS_A_HAND = 8 };

struct batch {
    uint8_t *to; /* or NULL */
    const uint8_t *from;
    size_t size;
    struct digest digests[1 + BATCH_BLOCKS]; /* the first is that of the batches before */
};

static bool take_block(void *data, size_t number, size_t hand)
{
    (void)hand;
    struct batch *batch = data;
    size_t offset = number * BLOCK_BYTES;
    size_t size = word_min(batch->size - offset, BLOCK_BYTES);
    const uint8_t *bytes = batch->from + offset;
    batch->digests[1 + number] = hash_digest(batch->to ? memcpy(batch->to + offset, bytes, size) : bytes, size);
    return true;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the batch writes to it */
struct digest known_copy(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size < KNOWN_MANY_BYTES)
        return hash_digest(to ? memcpy(to, from, size) : from, size);
    struct batch batch = {0};
    for (size_t done = 0; done < size; done += batch.size) {
        batch.to = to ? to + done : NULL;
        batch.from = from + done;
        batch.size = word_min(size - done, (size_t)BATCH_BLOCKS * BLOCK_BYTES);
        size_t count = (batch.size - 1) / BLOCK_BYTES + 1;
        bool is_done = crew_run(count, recorded_hands(count / BLOCKS_A_HAND), take_block, &batch);
        for (size_t i = 0; i < count && !is_done; i++) /* out of memory */
            take_block(&batch, i, 0);
        batch.digests[0] = hash_digest(batch.digests, (1 + count) * sizeof *batch.digests);
    }
    return batch.digests[0];
}

struct digest known_digest(const uint8_t *bytes, size_t size)
{
    return known_copy(NULL, bytes, size);
}
