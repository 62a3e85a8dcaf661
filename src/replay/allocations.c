#include "replay/allocations.h"

#include "trace/read/address_tree.h"

enum { MOST_FREED = 4096 };

void allocations_init(struct allocations *allocations)
{
    *allocations = (struct allocations){.live = address_tree_new(entity_unref), .low = UINT64_MAX};
}

void allocations_finish(struct allocations *allocations)
{
    g_tree_unref(allocations->live);
    g_queue_clear_full(&allocations->freed, entity_unref);
}

void allocations_insert(struct allocations *allocations, struct entity *allocation)
{
    g_tree_insert(allocations->live, word_pointer(allocation->recorded), entity_ref(allocation));
    allocations->low = word_min(allocations->low, allocation->recorded);
    allocations->high = word_max(allocations->high, allocation->recorded + allocation->bytes);
}

void allocations_remove(struct allocations *allocations, struct entity *allocation)
{
    g_queue_push_head(&allocations->freed, entity_ref(allocation));
    if (allocations->freed.length > MOST_FREED)
        entity_unref(g_queue_pop_tail(&allocations->freed));
    g_tree_remove(allocations->live, word_pointer(allocation->recorded));
}

static bool is_in_range(const struct allocations *allocations, uint64_t address)
{
    return address >= allocations->low && address <= allocations->high;
}

struct entity *allocations_find(const struct allocations *allocations, uint64_t address)
{
    GTreeNode *node = is_in_range(allocations, address) ? address_tree_at_or_below(allocations->live, address) : NULL;
    struct entity *allocation = node ? g_tree_node_value(node) : NULL;
    return allocation && address - allocation->recorded <= allocation->bytes ? allocation : NULL;
}

struct entity *allocations_next_pointer(const struct allocations *allocations, const uint8_t *bytes, size_t size,
                                        uint64_t address, size_t *offset)
{
    if (allocations->high == 0)
        return NULL;
    for (size_t at = *offset + (-(address + *offset) & 7); at + 8 <= size; at += 8) {
        uint64_t word = word_load(bytes + at, 8);
        struct entity *allocation = is_in_range(allocations, word) ? allocations_find(allocations, word) : NULL;
        if (allocation) {
            *offset = at;
            return allocation;
        }
    }
    return NULL;
}

void allocations_relocate(const struct allocations *allocations, uint8_t *bytes, size_t size, uint64_t address,
                          int player)
{
    size_t at = 0;
    for (const struct entity *each = NULL; (each = allocations_next_pointer(allocations, bytes, size, address, &at));
         at += 8)
        memcpy(bytes + at, &(uint64_t){word_load(bytes + at, 8) - each->recorded + each->values[player]}, 8);
}

void allocations_restore(const struct allocations *allocations, uint8_t *bytes, size_t size, int player)
{
    g_autoptr(GTree) replayed = address_tree_new(NULL);
    for (GTreeNode *node = g_tree_node_first(allocations->live); node; node = g_tree_node_next(node)) {
        struct entity *each = g_tree_node_value(node);
        g_tree_insert(replayed, word_pointer(each->values[player]), each);
    }
    for (size_t at = 0; at + 8 <= size && g_tree_nnodes(replayed) > 0; at += 8) {
        uint64_t word = word_load(bytes + at, 8);
        GTreeNode *node = address_tree_at_or_below(replayed, word);
        const struct entity *each = node ? g_tree_node_value(node) : NULL;
        if (each && word - each->values[player] <= each->bytes)
            memcpy(bytes + at, &(uint64_t){word - each->values[player] + each->recorded}, 8);
    }
}

static bool stands_for(const struct entity *allocation, uint64_t recorded, uint64_t replayed, int player)
{
    uint64_t offset = allocation ? recorded - allocation->recorded : 0;
    return allocation && offset <= allocation->bytes && replayed == allocation->values[player] + offset;
}

bool allocations_match(const struct allocations *allocations, uint64_t recorded, uint64_t replayed, int player)
{
    if (!is_in_range(allocations, recorded))
        return false;
    /* The end of one allocation can be the start of the next. */
    bool matches = stands_for(allocations_find(allocations, recorded), recorded, replayed, player) ||
                   stands_for(allocations_find(allocations, recorded - 1), recorded, replayed, player);
    for (const GList *each = allocations->freed.head; each && !matches; each = each->next)
        matches = stands_for(each->data, recorded, replayed, player);
    return matches;
}
