/* Which object of one trace is which of the other. Numbers cannot tell, since one more object shifts all later ones:
 * two are bound when the calls that make them are paired. */
#pragma once

#include "analysis/stable/step.h"

enum { BINDING_CLASSES = 1 << 12 };

struct bindings {
    struct binding *places[2];
    /* Of several objects that were made alike, the alignment cannot know which is the extra one. So one that is left
     * over raises the count of its class, and each of the class may then change its partner once. */
    uint32_t doubts[BINDING_CLASSES];
};

/* A step and its mentions. */
struct sighting {
    const struct step *step;
    const struct mention *mentions;
};

void bindings_init(struct bindings *bindings, uint32_t a_places, uint32_t b_places);
void bindings_finish(struct bindings *bindings);

/* For steps with equally many mentions: a bit for each that cannot be of the same object. The last bit stands for the
 * further ones too. */
uint64_t bindings_conflicts(const struct bindings *bindings, struct sighting a, struct sighting b);

/* The steps have been paired. */
void bindings_join(struct bindings *bindings, struct sighting a, struct sighting b);

/* The step of that side has no partner. */
void bindings_leave(struct bindings *bindings, int side, struct sighting single);
