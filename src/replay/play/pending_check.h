/* A large read is hashed on other threads, while this one goes on to the upload that often follows it. */
#pragma once

#include "replay/player.h"

/* Starts as zeros. */
struct pending_check {
    struct crew *crew; /* NULL if no check is pending */
    bool has_served;   /* a store of the same bytes has been left out, in the belief that they are there */

    /* A copy of the check, for what comes after the hashing. */
    struct step step;
    struct trace_note note;
    struct reading reading;
    struct blob content;

    GArray *blocks; /* struct content */
    const uint8_t *found;
};

/* Returns false if the check is not worth it, or its memory could change meanwhile. */
bool pending_check_start(struct pending_check *check, const struct player *player, const struct step *step);

/* Whether the step is a store that is not needed if the check passes. */
bool pending_check_serves(struct pending_check *check, const struct step *step);

/* Whether the step can be taken before the check has ended, and once more if that fails. */
bool pending_check_allows(const struct pending_check *check, const struct step *step);

/* Returns whether all is as recorded. `step` stays valid until pending_check_finish(). */
bool pending_check_wait(struct pending_check *check);
void pending_check_finish(struct pending_check *check);
