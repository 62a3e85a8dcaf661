/* Steps as C statements. */
#pragma once

#include "replay/extract/reproducer.h"

void statement_call(struct reproducer *reproducer, const struct step *step);

/* Of STEP_FIND and STEP_HOST. */
void statement_find(struct reproducer *reproducer, struct entity *root);
void statement_host(struct reproducer *reproducer, struct entity *host);

/* Tells the runtime which address the allocation has in the data. Printed only after statement_note_pointers(). */
void statement_address(struct reproducer *reproducer, struct entity *allocation, uint64_t address);
void statement_note_pointers(struct reproducer *reproducer);

/* A command of ours on a USM allocation. The format gives the arguments up to the wait list. */
void statement_usm(struct reproducer *reproducer, enum api_function_id id, struct entity *allocation,
                   const char *format, ...) G_GNUC_PRINTF(4, 5);
