/* A B-tree, ordered by start and then by the interval's address. A binary tree costs a cache miss at each of its many
 * levels. Nodes go only when they are empty. */
#include "analysis/rules/intervals.h"

#include "base/words.h"

#include <glib.h>

/* NOLINTBEGIN(misc-no-recursion): the depth is logarithmic */

enum { WIDTH = 16 };

/* In a branch, `start` and `interval` are a key that nothing in the child precedes, and `end` is its greatest. */
struct entry {
    uint64_t start, end;
    struct interval *interval;
    struct intervals *child; /* NULL in a leaf */
};

struct intervals {
    uint32_t count, capacity; /* only a root has less than WIDTH */
    struct entry entries[];
};

static struct intervals *resize(struct intervals *node, uint32_t count, uint32_t capacity)
{
    node = g_realloc(node, sizeof *node + capacity * sizeof *node->entries);
    *node = (struct intervals){count, capacity};
    return node;
}

static struct entry entry_for(struct intervals *node)
{
    struct entry entry = {node->entries[0].start, 0, node->entries[0].interval, node};
    for (size_t i = 0; i < node->count; i++)
        entry.end = word_max(entry.end, node->entries[i].end);
    return entry;
}

/* How many entries do not come after the interval. Without a branch, which no processor could predict. */
static size_t rank_of(const struct intervals *node, const struct interval *interval)
{
    /* But ranges mostly come in rising order, and go in it too. */
    if (node->count == 0 || node->entries[node->count - 1].start < interval->start)
        return node->count;
    if (node->count > 1 && node->entries[0].start < interval->start + (node->entries[0].interval == interval) &&
        interval->start < node->entries[1].start)
        return 1;
    size_t rank = 0;
    for (const struct entry *each = node->entries; each < node->entries + node->count; each++)
        rank += each->start < interval->start + ((uintptr_t)each->interval <= (uintptr_t)interval);
    return rank;
}

static void insert_at(struct intervals *node, size_t index, struct entry entry)
{
    if (index < node->count)
        memmove(&node->entries[index + 1], &node->entries[index], (node->count - index) * sizeof entry);
    node->entries[index] = entry;
    node->count++;
}

/* Ranges mostly come in rising order, and would leave each node half empty. */
static void split_child(struct intervals *node, size_t index, const struct interval *coming)
{
    struct intervals *low = node->entries[index].child;
    uint32_t moved = coming->start > low->entries[WIDTH - 1].start ? 2 : WIDTH / 2;
    struct intervals *high = resize(NULL, moved, WIDTH);
    low->count -= moved;
    memcpy(high->entries, &low->entries[low->count], moved * sizeof *high->entries);
    node->entries[index].end = entry_for(low).end;
    insert_at(node, index + 1, entry_for(high));
}

/* Full nodes are split on the way down, so there is always room for one more entry. */
void intervals_add(struct intervals **set, struct interval *interval)
{
    struct intervals *node = *set;
    if (!node || (node->count == node->capacity && node->count < WIDTH)) {
        node = *set = resize(node, node ? node->count : 0, node ? 2 * node->count : 1);
    } else if (node->count == WIDTH) {
        *set = resize(NULL, 0, WIDTH);
        insert_at(*set, 0, entry_for(node));
        node = *set;
    }
    while (node->count > 0 && node->entries[0].child) {
        size_t rank = rank_of(node, interval);
        struct entry *entry = &node->entries[rank - (rank > 0)];
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each entry of a branch has a child */
        if (entry->child->count == WIDTH) {
            split_child(node, (size_t)(entry - node->entries), interval);
            continue;
        }
        if (rank == 0)
            *entry = (struct entry){interval->start, entry->end, interval, entry->child};
        entry->end = word_max(entry->end, interval->end);
        node = entry->child;
    }
    insert_at(node, rank_of(node, interval), (struct entry){interval->start, interval->end, interval, NULL});
}

void intervals_remove(struct intervals **set, struct interval *interval)
{
    struct intervals *node = *set;
    size_t index = rank_of(node, interval) - 1;
    struct entry *entry = &node->entries[index];
    if (entry->child)
        intervals_remove(&entry->child, interval);
    if (entry->child && entry->end == interval->end)
        entry->end = entry_for(entry->child).end;
    else if (!entry->child && --node->count == 0)
        g_clear_pointer(set, g_free);
    else if (!entry->child)
        memmove(entry, entry + 1, (node->count - index) * sizeof *entry);
}

size_t intervals_find(const struct intervals *set, uint64_t start, uint64_t end, struct interval **found,
                      size_t capacity)
{
    uint32_t overlapping = 0;
    for (size_t i = 0; set && i < set->count; i++)
        overlapping |= (uint32_t)((set->entries[i].start < end) & (set->entries[i].end > start)) << i;
    size_t count = 0;
    for (; overlapping && count < capacity; overlapping &= overlapping - 1) {
        const struct entry *entry = &set->entries[__builtin_ctz(overlapping)];
        if (entry->child)
            count += intervals_find(entry->child, start, end, found + count, capacity - count);
        else
            found[count++] = entry->interval;
    }
    return count;
}

struct interval *intervals_only(const struct intervals *set)
{
    return set && set->count == 1 && !set->entries[0].child ? set->entries[0].interval : NULL;
}

void intervals_sift(struct intervals **set, bool (*takes)(void *data, struct interval *interval), void *data)
{
    struct intervals *node = *set;
    if (!node)
        return;
    for (size_t i = 0; i < node->count; i++)
        __builtin_prefetch(node->entries[i].child ? (void *)node->entries[i].child : node->entries[i].interval);
    uint32_t kept = 0;
    for (size_t i = 0; i < node->count; i++) {
        struct entry entry = node->entries[i];
        bool is_leaf = !entry.child;
        intervals_sift(&entry.child, takes, data);
        if (entry.child)
            entry.end = entry_for(entry.child).end;
        if (is_leaf ? !takes(data, entry.interval) : entry.child != NULL)
            node->entries[kept++] = entry;
    }
    node->count = kept;
    if (kept == 0)
        g_clear_pointer(set, g_free);
}

/* NOLINTEND(misc-no-recursion) */

static bool take_any(void *unused, struct interval *interval)
{
    (void)unused;
    return interval != NULL;
}

void intervals_clear(struct intervals **set)
{
    intervals_sift(set, take_any, NULL);
}

static bool free_interval(void *unused, struct interval *interval)
{
    (void)unused;
    g_free(interval);
    return true;
}

void intervals_free(struct intervals **set)
{
    intervals_sift(set, free_interval, NULL);
}
