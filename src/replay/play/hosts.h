/* A player's host memory, and the steps that change it. */
#pragma once

#include "replay/player.h"

/* For STEP_HOST. */
bool hosts_make(const struct player *player, struct entity *host, struct problem *problem);

/* For STEP_GONE of a stretch or an allocation. */
void hosts_drop(const struct player *player, struct entity *entity);

/* Keeps the stretch of a new CL_MEM_USE_HOST_PTR object until the driver has done with it. */
void hosts_lend(const struct player *player, const struct entity *memory);

/* Where the rows of a step's note are for this player. */
struct span hosts_span(const struct player *player, const struct step *step);

/* Notes that the step's target holds what its note has; and that a call may change an entity, which may be NULL. */
void hosts_remember(const struct player *player, const struct step *step);
void hosts_forget(const struct player *player, const struct entity *entity);

/* These return false if the trace is damaged, and the user has been told. */
bool hosts_store(const struct player *player, const struct step *step);
/* For STEP_MERGE and the first half of STEP_SETTLE. Adds the bytes that it takes to *taken. */
bool hosts_merge(const struct player *player, const struct step *step, uint64_t *taken);

/* Whether the step's target is host memory that only steps can change. */
bool hosts_is_still(const struct step *step);

/* Whether a note has that span and that list of blocks. */
bool hosts_is_same_content(const struct trace_note *note, const struct span *span, const struct blob *content);
