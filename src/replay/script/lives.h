/* The entities of the recorded objects, and how long the driver has them. */
#pragma once

#include "replay/script/state.h"

/* For a handle that the call passes. NULL, after a flaw, if no driver may be given it. */
struct entity *lives_search(struct script *script, const struct api_type *type, uint64_t handle);

/* The same, and quick for an object that the program holds and has used lately. */
static inline struct entity *lives_find(struct script *script, const struct api_type *type, uint64_t handle)
{
    const struct object *object = objects_known_live(&script->call->process->objects, handle);
    struct entity *entity = object ? object->attached : NULL;
    bool is_fit = entity && entity->type->family == type->family && !entity->is_absent && entity->references > 0;
    return LIKELY(is_fit) ? entity : lives_search(script, type, handle);
}

/* For a handle that the call gives back; NULL, after a flaw, if the reader has not seen it made. */
struct entity *lives_create(struct script *script, const struct api_type *type, uint64_t handle);

/* Takes in the facts of a note. */
void lives_describe_roots(struct script *script, struct trace_value facts, struct prelude *prelude);

struct entity *lives_platform(const struct entity *entity);

/* That of a rehearsal. */
struct entity *lives_any_platform(struct script *script);

/* Notes that the entity is made from the other, and refuses too long a row of such. */
void lives_derive(struct script *script, struct entity *entity, const struct entity *other);

/* Keeps `held` alive for as long as `holder` is. */
void lives_hold(struct entity *holder, struct entity *held);

/* Undoes one of an entity's holders. */
void lives_let_go(struct script *script, struct entity *entity);

/* Ties what a call makes to what it is made from. */
void lives_adopt(struct script *script, const struct step *step);

/* Counts what a call that has succeeded retains, releases or frees. */
void lives_count(struct script *script, const struct step *step);

/* Calls `visit` with each entity that a call makes. */
void lives_each_new(const struct step *step, void (*visit)(struct script *, const struct step *, struct entity *),
                    struct script *script);

/* The first object among a call's inputs, or NULL. */
struct entity *lives_first_object(const struct step *step);
