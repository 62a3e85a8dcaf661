/* The operands of a call as C expressions. */
#pragma once

#include "replay/extract/reproducer.h"

/* A number of that type: constants and flags by their names. */
void expression_add_number(struct reproducer *reproducer, GString *to, const struct api_type *type, uint64_t number);

/* An entity's variable, plus an offset. */
void expression_add_entity(struct reproducer *reproducer, GString *to, struct entity *entity, uint64_t offset);

/* Any parameter of the step's function but an output. Sources and binaries become files. */
void expression_add_argument(struct reproducer *reproducer, GString *to, const struct step *step, int position);
