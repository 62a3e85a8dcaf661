#include "trace/read/address_tree.h"

#include "base/words.h"

static int compare_addresses(const void *a, const void *b, void *unused)
{
    (void)unused;
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

GTree *address_tree_new(GDestroyNotify free_value)
{
    return g_tree_new_full(compare_addresses, NULL, NULL, free_value);
}

GTreeNode *address_tree_at_or_below(GTree *tree, uint64_t address)
{
    GTreeNode *after = g_tree_upper_bound(tree, word_pointer(address));
    return after ? g_tree_node_previous(after) : g_tree_node_last(tree);
}
