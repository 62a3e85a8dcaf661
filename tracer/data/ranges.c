#include "tracer/data/ranges.h"

#include "base/hash.h"
#include "base/words.h"

static uint64_t last_serial;

static bool precedes(const struct range *a, const struct range *b)
{
    return a->start != b->start ? a->start < b->start : a->serial < b->serial;
}

static uint64_t priority(const struct range *range)
{
    return hash_bytes(&range->serial, sizeof range->serial, 0);
}

static struct range *update(struct range *node)
{
    node->furthest =
        word_max(node->end, word_max(node->left ? node->left->furthest : 0, node->right ? node->right->furthest : 0));
    return node;
}

/* All of `low` precedes all of `high`. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree, which is balanced */
static struct range *join(struct range *low, struct range *high)
{
    if (!low || !high)
        return low ? low : high;
    if (priority(low) > priority(high)) {
        low->right = join(low->right, high);
        return update(low);
    }
    high->left = join(low, high->left);
    return update(high);
}

/* `at` itself goes to neither side. */
/* NOLINTNEXTLINE(misc-no-recursion): see join() */
static void split(struct range *node, const struct range *at, struct range **low, struct range **high)
{
    if (!node || node == at) {
        *low = node ? node->left : NULL;
        *high = node ? node->right : NULL;
        return;
    }
    if (precedes(node, at)) {
        *low = node;
        split(node->right, at, &node->right, high);
    } else {
        *high = node;
        split(node->left, at, low, &node->left);
    }
    update(node);
}

void ranges_add(struct range **set, struct range *range, uint64_t start, uint64_t bytes)
{
    *range = (struct range){start, start + bytes, ++last_serial, start + bytes, NULL, NULL};
    struct range *low = NULL;
    struct range *high = NULL;
    split(*set, range, &low, &high);
    *set = join(join(low, range), high);
}

void ranges_remove(struct range **set, const struct range *range)
{
    struct range *low = NULL;
    struct range *high = NULL;
    split(*set, range, &low, &high);
    *set = join(low, high);
}

/* NOLINTNEXTLINE(misc-no-recursion): see join() */
void *ranges_next(struct range *set, uint64_t start, uint64_t bytes, const void *after)
{
    for (struct range *node = set; node && node->furthest > start; node = node->right) {
        bool is_beyond = node->start >= start && node->start - start >= bytes;
        if (!after || precedes(after, node)) {
            struct range *found = ranges_next(node->left, start, bytes, after);
            if (found)
                return found;
            if (!is_beyond && node->end > start)
                return node;
        }
        if (is_beyond)
            break;
    }
    return NULL;
}
