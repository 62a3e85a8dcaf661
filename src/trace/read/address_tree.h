/* Trees whose keys are the addresses at which their values start. */
#pragma once

#include <glib.h>
#include <stdint.h>

GTree *address_tree_new(GDestroyNotify free_value);

/* The last node that starts at the address or below it, or NULL. */
GTreeNode *address_tree_at_or_below(GTree *tree, uint64_t address);
