/* Takes steps on one driver. */
#pragma once

#include "base/problem.h"
#include "replay/step.h"

struct player;

/* Copies bytes of the storage of a buffer, an image or an allocation that is its own root, as of now. An image's have
 * no gaps. Pointers within them are the player's own. No command that writes them may be in flight. */
bool player_read(struct player *player, struct entity *root, uint64_t offset, size_t bytes, void *to,
                 struct problem *problem);

/* Which of an entity's values are this player's. */
int player_index(const struct player *player);

/* The name of the first device. */
const char *player_device_name(const struct player *player);
