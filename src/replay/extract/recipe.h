/* How to make an object again as it is now: the call that created it, and those that have set it up since. Recipes are
 * attached to the entities, so they take memory only for objects that can still be used. */
#pragma once

#include "replay/extract/reproducer.h"

/* Memory is made without content, and with no limit on the host's access. */
void recipe_learn(const struct step *step);

struct cooking {
    struct reproducer *reproducer;
    GPtrArray *made;  /* entities */
    GString *options; /* those of every build so far */
};

/* Writes the statements that make the entity, after those for all that it needs; unless that has been done. */
void recipe_write(struct cooking *cooking, struct entity *entity);
