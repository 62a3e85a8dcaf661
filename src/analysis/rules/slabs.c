#include "analysis/rules/slabs.h"

#include "base/pages.h"

/* Most engines are those of a short test. */
enum { FIRST_BLOCKS = 4, LARGEST_SLAB = 64 << 10 };

void slabs_finish(struct slabs *slabs)
{
    while (slabs->newest) {
        void **slab = slabs->newest;
        slabs->newest = *slab;
        g_free(slab);
    }
}

void slabs_grow(struct slabs *slabs, size_t block_bytes)
{
    slabs->slab_bytes = word_max(word_min(2 * slabs->slab_bytes, LARGEST_SLAB), FIRST_BLOCKS * block_bytes);
    void **slab = g_malloc(sizeof *slab + slabs->slab_bytes);
    pages_prepare(slab, slabs->slab_bytes);
    *slab = slabs->newest;
    slabs->newest = slab;
    slabs->unused = (char *)(slab + 1);
    slabs->unused_bytes = slabs->slab_bytes;
}
