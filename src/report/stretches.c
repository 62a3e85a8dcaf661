#include "report/stretches.h"

void stretches_push(GArray *heap, const struct stretch *stretch)
{
    size_t i = heap->len;
    struct stretch *all = (struct stretch *)g_array_set_size(heap, heap->len + 1)->data;
    for (; i > 0 && all[(i - 1) / 2].key > stretch->key; i = (i - 1) / 2)
        all[i] = all[(i - 1) / 2];
    all[i] = *stretch;
}

struct stretch stretches_pop(GArray *heap)
{
    struct stretch *all = (struct stretch *)heap->data;
    struct stretch first = all[0];
    size_t last = heap->len - 1;
    size_t i = 0;
    for (size_t child = 1; child < last; i = child, child = 2 * i + 1) {
        child += child + 1 < last && all[child + 1].key < all[child].key;
        if (all[last].key <= all[child].key)
            break;
        all[i] = all[child];
    }
    all[i] = all[last];
    g_array_set_size(heap, (guint)last);
    return first;
}
