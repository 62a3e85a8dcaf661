/* What is known of device memory: its shape, who wrote it last, and when it needs the pattern. */
#pragma once

#include "replay/script/state.h"

/* The two ends of a transfer, within their storage. An end in host memory, or without bytes, has no entity, and
 * its span means nothing. */
struct ends {
    struct entity *source, *target;
    struct span source_span, target_span;
};

/* Before anything is emitted: checks the call's sizes, and may find a flaw. */
struct ends memories_check(struct script *script, const struct step *step);

/* Describes the memory or the mapping that the call makes, if any; after lives_adopt(). */
void memories_create(struct script *script, struct step *step, const struct ends *ends);

/* Emits what must come before the call, and notes what it writes. */
void memories_transfer(struct script *script, const struct step *step, const struct ends *ends);

/* Emits the fill, if this is the first use. */
void memories_use(struct script *script, struct entity *memory);

/* Emits what must come after the call. */
void memories_complete(struct script *script, const struct step *step);
