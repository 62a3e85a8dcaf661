/* Takes steps on one driver. */
#pragma once

#include "base/problem.h"
#include "replay/play/casting.h"
#include "replay/step.h"

struct player {
    int index; /* of its values and attachments in an entity */
    const struct casting *casting;
    uint8_t pattern;
    bool asks_params; /* for kernels whose recording has none */
    bool is_faithful; /* it has the recorded devices, and changes nothing that a query could show */
};

/* It fits a register. */
struct outcome {
    enum __attribute__((packed)) { OUTCOME_MADE, OUTCOME_LEFT_OUT, OUTCOME_NO_FUNCTION } kind;
    bool gives_null;
    cl_int status;
};

/* For STEP_CALL. */
struct outcome player_call(struct player *player, const struct step *step);

/* Whether that is as the recording had it. */
bool outcome_is_expected(struct outcome outcome, const struct step *step);

/* For STEP_FIND. */
void player_find(struct player *player, struct entity *root);

/* Of an entity that has a platform. */
struct stage *player_stage(const struct player *player, const struct entity *entity);

/* The compiler's words on the program of a build's step, to be freed; or NULL. */
char *player_build_log(const struct player *player, const struct step *step);

/* These copy bytes of the storage of a buffer, an image or an allocation that is its own root, as of now. An image's
 * have no gaps. Pointers within them are the player's own. No command that writes them may be in flight. */
bool player_read(struct player *player, struct entity *root, uint64_t offset, size_t bytes, void *to,
                 struct problem *problem);
bool player_write(struct player *player, struct entity *root, uint64_t offset, size_t bytes, const void *from,
                  struct problem *problem);

/* For STEP_FILL. */
bool player_fill(struct player *player, struct entity *root, struct problem *problem);

/* For STEP_GONE of a context. */
void player_leave(struct player *player, struct entity *context);

static inline int player_index(const struct player *player)
{
    return player->index;
}

static inline const char *player_device_name(const struct player *player)
{
    return player->casting->names->str;
}
