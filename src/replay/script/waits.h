/* Waiting as the program did, from one thread. */
#pragma once

#include "replay/script/state.h"

/* Notes the user events that the call sets, makes or waits for. Comes before the other functions. */
void waits_note_gates(struct script *script, const struct step *step);

/* Whether the call waits, and might need another thread's help to return. */
bool waits_must_split(const struct script *script, const struct step *step);

/* For such a call that enqueues nothing: emits its first half in its place. */
void waits_split(struct script *script, const struct step *step);

/* Has the second half of a split command awaited when the call returned. Takes the hold on the event. */
void waits_end_later(struct script *script, struct entity *event, uint64_t transfer);

/* Emits the second halves of the calls that returned by then. */
void waits_catch_up(struct script *script, uint64_t now_ns);

/* Emits a command, and returns an event of it that we hold. */
struct entity *waits_emit_with_event(struct script *script, struct step *step);

/* Undoes that hold. */
void waits_let_go(struct script *script, struct entity *event);

/* Whatever comes of it. */
void waits_for_event(struct script *script, struct entity *event);

/* Finishes every queue, unless that could hang. */
void waits_drain(struct script *script);

/* Returns true if the call only asks how far a command is, or sets an event that we have set, and has been dealt with.
 */
bool waits_poll(struct script *script, const struct step *step);

/* After a call that has succeeded. */
void waits_note_object(struct script *script, const struct step *step);

/* For a recorded callback. */
void waits_callback(struct script *script);

void waits_finish(struct script *script);

/* A call that failed may not fail here, and would then wait for a user event that only a later step sets. So a command
 * is made not to block, and for a plain wait this returns false: it is to be left out. */
bool waits_unblock_failure(const struct script *script, struct step *step);
