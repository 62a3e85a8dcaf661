#include "replay/play/against.h"

#include "replay/play/findings.h"

enum { PIECE_BYTES = 8 << 20 };

struct duel {
    struct player *players;
    const struct step *step;
    const struct tolerance *tolerance;
    struct tally *tally;
    GString *finding;
    struct problem *problem;
};

static bool compare_piece(const struct duel *duel, const struct reading *reading, uint64_t offset, size_t bytes,
                          struct comparison *comparison)
{
    static uint8_t pieces[2][PIECE_BYTES];
    struct entity *root = reading->memory->memory->root;
    const struct allocations *allocations = duel->step->allocations;
    uint64_t at = span_address(&reading->device, offset);
    for (size_t i = 0; i < 2; i++)
        if (!player_read(&duel->players[i], root, at, bytes, pieces[i], duel->problem))
            return false;
    if (memcmp(pieces[0], pieces[1], bytes) == 0)
        return true;
    allocations_restore(allocations, pieces[0], bytes, 0);
    compare_sample(comparison, &(struct sample){reading, offset, 0, bytes, pieces[0], pieces[1], NULL, 1});
    allocations_relocate(allocations, pieces[0], bytes, 0, 1);
    return player_write(&duel->players[1], root, at, bytes, pieces[0], duel->problem);
}

static bool is_gone(const struct entity *entity)
{
    return !entity_is_alive(entity) ||
           (entity->memory->root->kind == ENTITY_ALLOCATION && entity->memory->root->references == 0);
}

static bool compare_use(const struct duel *duel, const struct use *use)
{
    struct entity *entity = use->memory;
    if (!entity || !use->may_write || is_gone(entity))
        return true;
    const struct memory *memory = entity->memory;
    struct reading reading = reading_of(entity);
    struct comparison comparison = {.tolerance = duel->tolerance, .allocations = duel->step->allocations};
    uint64_t total = span_bytes(&memory->layout);
    uint64_t run = span_extent(&memory->layout) == total ? total : memory->layout.region[0];
    for (uint64_t offset = 0, bytes = 0; offset < total; offset += bytes) {
        bytes = word_min(run - offset % run, PIECE_BYTES);
        if (!compare_piece(duel, &reading, offset, bytes, &comparison))
            return false;
    }
    duel->tally->compared_bytes += total;
    duel->tally->tolerated_count += comparison.tolerated_count;
    const char *devices[] = {player_device_name(&duel->players[0]), player_device_name(&duel->players[1])};
    if (comparison.count > 0 && duel->finding->len == 0)
        findings_add_launch(duel->finding, duel->step->launch, use, &reading, &comparison, devices);
    return true;
}

static bool is_among(const GArray *uses, const struct entity *memory)
{
    for (guint i = 0; i < uses->len; i++)
        if (g_array_index(uses, struct use, i).memory == memory && g_array_index(uses, struct use, i).may_write)
            return true;
    return false;
}

bool against_compare(struct player players[2], const struct step *step, const struct tolerance *tolerance,
                     struct tally *tally, GString *finding, struct problem *problem)
{
    const struct duel duel = {players, step, tolerance, tally, finding, problem};
    const GArray *uses = step->launch->uses;
    bool has_pointers = false;
    bool is_whole = true;
    for (guint i = 0; i < uses->len; i++) {
        const struct use *use = &g_array_index(uses, struct use, i);
        has_pointers |= use->memory && use->memory->kind == ENTITY_ALLOCATION;
        is_whole &= !use->memory || !use->may_write || !is_gone(use->memory);
        if (!compare_use(&duel, use))
            return false;
    }
    tally->compared_launches += step->launch->number && (is_whole || !step->launch->is_late);
    /* Pointers within one allocation may lead to any other. */
    for (GTreeNode *node = g_tree_node_first(step->allocations->live); node && has_pointers;
         node = g_tree_node_next(node))
        if (!is_among(uses, g_tree_node_value(node)) &&
            !compare_use(&duel, &(struct use){g_tree_node_value(node), -1, true}))
            return false;
    return true;
}
