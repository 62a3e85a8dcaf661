#include "analysis/diff/bindings.h"

#include <glib.h>

/* Threads are compared one after another, so a place may hold a later or an earlier tenant. Then nothing is known of
 * the object, which can hide a difference but not make one. */
struct binding {
    uint32_t number, partner; /* the partner's number, or 0 */
    uint32_t class, doubts;   /* the class's count when they were bound */
    bool is_sure;
};

void bindings_init(struct bindings *bindings, uint32_t a_places, uint32_t b_places)
{
    *bindings = (struct bindings){.places = {g_new0(struct binding, a_places), g_new0(struct binding, b_places)}};
}

void bindings_finish(struct bindings *bindings)
{
    g_free(bindings->places[0]);
    g_free(bindings->places[1]);
}

static const struct binding *find(const struct bindings *bindings, int side, struct mention mention)
{
    const struct binding *binding = &bindings->places[side][mention.place];
    return binding->number == mention.number ? binding : NULL;
}

static bool is_firm(const struct bindings *bindings, const struct binding *binding)
{
    return binding && binding->is_sure && binding->doubts == bindings->doubts[binding->class];
}

static bool can_be_same(const struct bindings *bindings, struct mention a, struct mention b)
{
    const struct binding *of_a = find(bindings, 0, a);
    const struct binding *of_b = find(bindings, 1, b);
    return (!is_firm(bindings, of_a) || of_a->partner == b.number) &&
           (!is_firm(bindings, of_b) || of_b->partner == a.number);
}

uint64_t bindings_conflicts(const struct bindings *bindings, struct sighting a, struct sighting b)
{
    uint64_t conflicts = 0;
    for (size_t i = 0; i < a.step->mention_count; i++)
        conflicts |= (uint64_t)!can_be_same(bindings, a.mentions[i], b.mentions[i]) << word_min(i, 63);
    return conflicts;
}

static struct binding *enter(struct bindings *bindings, int side, struct sighting sighting, size_t i)
{
    struct mention mention = sighting.mentions[i];
    struct binding *binding = &bindings->places[side][mention.place];
    if (binding->number != mention.number)
        *binding = (struct binding){.number = mention.number};
    if (mention.is_first)
        binding->class = 1 + (uint32_t)(sighting.step->shape % (BINDING_CLASSES - 1));
    return binding;
}

static void bind(struct bindings *bindings, struct binding *binding, uint32_t partner, bool is_sure)
{
    binding->partner = partner;
    binding->is_sure |= is_sure;
    if (is_sure)
        binding->doubts = bindings->doubts[binding->class];
}

void bindings_join(struct bindings *bindings, struct sighting a, struct sighting b)
{
    if (a.step->mention_count != b.step->mention_count) {
        bindings_leave(bindings, 0, a);
        bindings_leave(bindings, 1, b);
        return;
    }
    for (size_t i = 0; i < a.step->mention_count; i++) {
        if (!can_be_same(bindings, a.mentions[i], b.mentions[i]))
            continue;
        /* Calls that differ may have been paired by mistake. */
        bool is_sure = a.step->shape == b.step->shape;
        bind(bindings, enter(bindings, 0, a, i), b.mentions[i].number, is_sure);
        bind(bindings, enter(bindings, 1, b, i), a.mentions[i].number, is_sure);
    }
}

void bindings_leave(struct bindings *bindings, int side, struct sighting single)
{
    for (size_t i = 0; i < single.step->mention_count; i++) {
        const struct binding *binding = enter(bindings, side, single, i);
        if (!is_firm(bindings, binding))
            bindings->doubts[binding->class]++;
    }
}
