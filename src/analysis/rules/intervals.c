/* A treap, ordered by start and then by the node's address, whose hash is also its priority. */
#include "analysis/rules/intervals.h"

#include "base/words.h"

#include <glib.h>
#include <stdbool.h>

/* NOLINTBEGIN(misc-no-recursion): the depth is logarithmic */

static uint64_t priority(const struct interval *interval)
{
    uint64_t mixed = (uintptr_t)interval * UINT64_C(0x9e3779b97f4a7c15);
    return (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

static bool follows(const struct interval *a, const struct interval *b)
{
    return a->start != b->start ? a->start > b->start : (uintptr_t)a > (uintptr_t)b;
}

static struct interval *update(struct interval *node)
{
    node->greatest_end = node->end;
    for (size_t i = 0; i < 2; i++)
        if (node->children[i])
            node->greatest_end = word_max(node->greatest_end, node->children[i]->greatest_end);
    return node;
}

void intervals_add(struct interval **set, struct interval *interval)
{
    struct interval *root = *set;
    if (!root) {
        interval->children[0] = interval->children[1] = NULL;
        *set = update(interval);
        return;
    }
    bool side = follows(interval, root);
    intervals_add(&root->children[side], interval);
    struct interval *child = root->children[side];
    if (priority(child) > priority(root)) {
        root->children[side] = child->children[!side];
        child->children[!side] = update(root);
        root = child;
    }
    *set = update(root);
}

static struct interval *concatenate(struct interval *low, struct interval *high)
{
    if (!low || !high)
        return low ? low : high;
    if (priority(low) > priority(high)) {
        low->children[1] = concatenate(low->children[1], high);
        return update(low);
    }
    high->children[0] = concatenate(low, high->children[0]);
    return update(high);
}

void intervals_remove(struct interval **set, struct interval *interval)
{
    struct interval *root = *set;
    if (root == interval) {
        *set = concatenate(root->children[0], root->children[1]);
        return;
    }
    intervals_remove(&root->children[follows(interval, root)], interval);
    update(root);
}

size_t intervals_find(struct interval *set, uint64_t start, uint64_t end, struct interval **found, size_t capacity)
{
    size_t count = 0;
    for (; set && set->greatest_end > start && count < capacity; set = set->children[1]) {
        count += intervals_find(set->children[0], start, end, found + count, capacity - count);
        if (set->start >= end)
            break;
        if (set->end > start && count < capacity)
            found[count++] = set;
    }
    return count;
}

void intervals_drain(struct interval **set, void (*take)(void *data, struct interval *interval), void *data)
{
    struct interval *root = g_steal_pointer(set);
    if (!root)
        return;
    intervals_drain(&root->children[0], take, data);
    intervals_drain(&root->children[1], take, data);
    take(data, root);
}

/* NOLINTEND(misc-no-recursion) */

static void free_interval(void *unused, struct interval *interval)
{
    (void)unused;
    g_free(interval);
}

void intervals_free(struct interval **set)
{
    intervals_drain(set, free_interval, NULL);
}
