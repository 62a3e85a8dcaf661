/* Which unset user events hold each command back in the replay.
 *
 * Of two calls that overlap, the later may have reached the queue first. A replay then has that command behind one that
 * waits for a user event, and would wait for it for ever. */
#pragma once

#include "replay/script/state.h"

/* For a command that has been emitted. `follows_all` says that it waits for the earlier ones in any queue. */
void gates_follow(const struct step *step, const struct link *awaited, bool follows_all);

/* Sets the user events that still hold back a command which had ended by now in the recording. */
void gates_force(struct script *script, struct entity *event);

/* Notes that a user event has been set. */
void gates_open(struct script *script, struct entity *gate);
