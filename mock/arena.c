#include "mock/arena.h"

#include "base/blob.h"
#include "base/files.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SMALLEST_CLASS = 7,
    LARGEST_ALIGNMENT = 2 << 20,
    LARGEST_KEPT = 256 << 10, /* a larger block gives its pages back when it is freed */
    /* Blocks are powers of two and are never merged, which wastes addresses and nothing else. */
    SPARE_FACTOR = 64,
    LEAST_EXPECTED = 16 << 20, /* a tiny device still needs room for whole blocks */
};

#define MOST_BYTES (UINT64_C(1) << 43)
/* Far from where the kernel puts libraries and heaps, so that it is free in the helper as well. */
#define PREFERRED_ADDRESS (UINT64_C(1) << 45)

struct arena arena;

static uint64_t expected_bytes;
static size_t used_bytes;
static uint64_t next_address = PREFERRED_ADDRESS;
/* Not linked through the blocks, where a kernel that writes out of bounds would damage them. */
static struct blob free_blocks[64];

void arena_expect(uint64_t bytes)
{
    expected_bytes = word_max(word_max(bytes, expected_bytes), LEAST_EXPECTED);
}

uint64_t arena_address_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

static bool make_arena(void)
{
    if (!descriptor_is_ours(&arena.file) && !descriptor_init(&arena.file, memfd_create("cltap-mock", MFD_CLOEXEC)))
        return false;
    size_t bytes = word_min(word_min(expected_bytes, MOST_BYTES / SPARE_FACTOR) * SPARE_FACTOR, file_size_limit());
    bytes = word_min(bytes, arena_address_limit() / 8); /* the program and pocl need the rest */
    /* Less, under a tool that narrows the address space. */
    for (bytes -= bytes % LARGEST_ALIGNMENT; bytes >= LARGEST_ALIGNMENT && ftruncate(arena.file.fd, (off_t)bytes) == 0;
         bytes /= 2) {
        void *start = mmap(word_pointer(next_address), bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
                           arena.file.fd, 0);
        if (start != MAP_FAILED) {
            madvise(start, bytes, MADV_DONTDUMP);
            arena.start = start;
            arena.bytes = bytes;
            return true;
        }
    }
    return false;
}

static unsigned class_of(size_t bytes)
{
    return bytes <= 1U << SMALLEST_CLASS ? SMALLEST_CLASS : 64 - (unsigned)__builtin_clzll(bytes - 1);
}

void *arena_allocate(size_t bytes)
{
    if (bytes > MOST_BYTES || (!arena.start && !make_arena()))
        return NULL;
    size_t block_bytes = (size_t)1 << class_of(bytes);
    struct blob *list = &free_blocks[class_of(bytes)];
    if (list->size > 0) {
        list->size -= sizeof(void *);
        void *block = word_pointer(word_at(list->bytes + list->size, 0));
        return block_bytes <= LARGEST_KEPT ? memset(block, 0, bytes) : block;
    }
    size_t padding = -((uintptr_t)arena.start + used_bytes) % word_min(block_bytes, LARGEST_ALIGNMENT);
    if (padding + block_bytes > arena.bytes - used_bytes)
        return NULL;
    used_bytes += padding + block_bytes;
    return arena.start + used_bytes - block_bytes;
}

void arena_free(void *block, size_t bytes)
{
    size_t block_bytes = (size_t)1 << class_of(bytes);
    if (arena_contains(block) && (block_bytes <= LARGEST_KEPT || madvise(block, block_bytes, MADV_REMOVE) == 0))
        blob_add(&free_blocks[class_of(bytes)], &block, sizeof block);
}

void arena_leave_parent(void)
{
    if (!arena.start)
        return;
    if (used_bytes && descriptor_is_ours(&arena.file))
        (void)mmap(arena.start, used_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE,
                   arena.file.fd, 0);
    descriptor_finish(&arena.file);
    next_address += arena.bytes;
    arena = (struct arena){0};
    used_bytes = 0;
    for (size_t i = 0; i < COUNT_OF(free_blocks); i++)
        free_blocks[i].size = 0;
}
