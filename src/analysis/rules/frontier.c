#include "analysis/rules/frontier.h"

#include "base/words.h"

#include <glib.h>

/* NOLINTBEGIN(misc-no-recursion): a key of 32 bits makes at most 11 levels */

enum { BITS = 3, WIDTH = 1 << BITS };

struct frontier {
    size_t references;
    uint8_t level; /* 0 for one that has positions */
    bool is_spent;
    union {
        uint64_t positions[WIDTH];
        struct frontier *children[WIDTH];
    };
};

static struct frontier *share(struct frontier *frontier)
{
    if (!frontier || frontier->is_spent)
        return NULL;
    frontier->references++;
    return frontier;
}

void frontier_unref(struct frontier *frontier)
{
    if (!frontier || --frontier->references > 0)
        return;
    for (size_t i = 0; frontier->level > 0 && i < WIDTH; i++)
        frontier_unref(frontier->children[i]);
    g_free(frontier);
}

static size_t digit(uint32_t key, unsigned level)
{
    return key >> (BITS * level) & (WIDTH - 1);
}

static bool fits(uint64_t key, unsigned level)
{
    return key >> (BITS * (level + 1)) == 0;
}

uint64_t frontier_at(const struct frontier *frontier, uint32_t key)
{
    while (frontier && frontier->level > 0 && fits(key, frontier->level)) {
        unsigned level = frontier->level;
        frontier = frontier->children[digit(key, level)];
        key &= (UINT32_C(1) << (BITS * level)) - 1;
    }
    return frontier && fits(key, frontier->level) ? frontier->positions[key] : 0;
}

static bool equals(const struct frontier *a, const struct frontier *b)
{
    return a->level == b->level && memcmp(a->positions, b->positions, sizeof a->positions) == 0;
}

/* A child may be of any lower level: it then holds the lowest keys of its range. */
static struct frontier *join(struct frontier *a, struct frontier *b)
{
    if (!a || a->is_spent || a == b)
        return share(b);
    if (!b || b->is_spent)
        return share(a);
    if (a->level < b->level)
        return join(b, a);
    struct frontier made = {.references = 1, .level = a->level};
    for (size_t i = 0; i < WIDTH; i++) {
        if (a->level == 0)
            made.positions[i] = word_max(a->positions[i], b->positions[i]);
        else
            made.children[i] = join(a->children[i], a->level == b->level ? b->children[i] : i == 0 ? b : NULL);
    }
    struct frontier *same = equals(&made, a) ? a : equals(&made, b) ? b : NULL;
    if (!same)
        return g_memdup2(&made, sizeof made);
    for (size_t i = 0; made.level > 0 && i < WIDTH; i++)
        frontier_unref(made.children[i]);
    return share(same);
}

void frontier_join(struct frontier **frontier, struct frontier *other)
{
    struct frontier *old = *frontier;
    *frontier = join(old, other);
    frontier_unref(old);
}

/* Makes it one that nothing else shares, of at least that level. */
static struct frontier *own(struct frontier **frontier, uint8_t level)
{
    struct frontier *old = *frontier;
    bool is_kept = old && !old->is_spent;
    if (is_kept && old->level >= level && old->references == 1)
        return old;
    struct frontier made = {.references = 1, .level = level};
    if (is_kept && old->level < level) {
        made.children[0] = share(old);
    } else if (is_kept) {
        made = *old;
        made.references = 1;
        for (size_t i = 0; made.level > 0 && i < WIDTH; i++)
            made.children[i] = share(made.children[i]);
    }
    frontier_unref(old);
    return *frontier = g_memdup2(&made, sizeof made);
}

void frontier_raise(struct frontier **frontier, uint32_t key, uint64_t position)
{
    if (frontier_at(*frontier, key) >= position)
        return;
    for (;;) {
        uint8_t level = 0;
        while (!fits(key, level))
            level++;
        struct frontier *node = own(frontier, level);
        if (node->level == 0) {
            node->positions[key] = position;
            return;
        }
        frontier = &node->children[digit(key, node->level)];
        key &= (UINT32_C(1) << (BITS * node->level)) - 1;
    }
}

static bool spend_from(struct frontier *frontier, uint32_t first_key, frontier_spender spend, void *data)
{
    if (!frontier || frontier->is_spent)
        return true;
    for (uint32_t i = 0; i < WIDTH; i++) {
        uint32_t key = first_key + (i << (BITS * frontier->level));
        if (frontier->level > 0 ? !spend_from(frontier->children[i], key, spend, data)
                                : frontier->positions[i] && !spend(data, key, frontier->positions[i]))
            return false;
    }
    frontier->is_spent = true;
    return true;
}

/* NOLINTEND(misc-no-recursion) */

bool frontier_spend(struct frontier *frontier, frontier_spender spend, void *data)
{
    return spend_from(frontier, 0, spend, data);
}
