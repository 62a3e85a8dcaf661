/* Where the program's addresses are in a replay: in an allocation, in a mapping, or in a stretch of host memory.
 * Transfers that overlapped in the recording overlap alike in the replay, as they share a stretch. */
#pragma once

#include "replay/script/state.h"

void places_init(struct script *script);
void places_finish(struct script *script);

/* `padded` is `extent`, or more if a driver may read past the last row. */
struct operand places_find(struct script *script, uint64_t address, uint64_t extent, uint64_t padded);

/* The same, but never in a stretch that no call names from now on. Gives a number then. */
struct operand places_find_named(struct script *script, uint64_t address, uint64_t extent);

/* Memory of no meaning, for a call that failed or never returned. */
struct operand places_spare(struct script *script, uint64_t extent);

/* Ends the stretches that the current record was the last to name. */
void places_sweep(struct script *script);

/* Undoes one of a stretch's users. */
void places_let_go(struct script *script, struct entity *host);

void places_add_mapping(struct script *script, struct entity *mapping);
void places_remove_mapping(struct script *script, struct entity *mapping);

/* The latest mapping of that object at exactly that address, or NULL. */
struct entity *places_mapping_at(struct script *script, const struct entity *memory, uint64_t address);

/* A mapping of an image that the span lies in, or NULL. */
struct entity *places_image_mapping(struct script *script, const struct span *span);

/* Finds where a span starts within a mapping. Returns false if its rows are not all within those of the mapping. */
bool places_fit(const struct entity *mapping, const struct span *span, uint64_t origin[3]);
