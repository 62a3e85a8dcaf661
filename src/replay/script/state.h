/* What the parts of the script share. */
#pragma once

#include "replay/script/roles.h"
#include "replay/script/script.h"

/* What notes have said about a thread's next call. */
struct prelude {
    bool is_pending;
    GHashTable *given; /* address to GBytes, or NULL */
    struct build_files *files;
    GArray *devices; /* the handles of the new context's, or NULL */
};

struct script {
    struct arena arena;
    const struct survey *survey;
    struct survey *surveying; /* the same, in the first reading; else NULL */
    const struct script_options *options;
    step_taker take;
    void *data;
    enum script_end end;
    struct script_totals totals;

    const struct trace_call *call;
    const struct roles *roles;
    const struct prelude *prelude; /* never NULL */
    uint64_t seq;
    uint64_t ordinal; /* of the record, notes included */
    uint64_t calls, launches;
    char flaw[256]; /* why the call's arguments are not fit for a driver; or empty */
    bool is_absent; /* the call names something that the replay does not have */

    bool has_preludes;    /* saves a call into GLib for each step */
    GHashTable *preludes; /* by thread */
    GHashTable *roots;    /* by handle */
    struct allocations allocations;
    GTree *hosts, *mappings; /* by address; the second has lists */
    GPtrArray *touched;      /* host stretches that this record has named */
    GHashTable *transfers;   /* by the start of their call */
    GHashTable *unfinished;  /* the starts of the commands' calls that never returned */
    GTree *sources;          /* transfers that are reading host memory, by its address */
    GQueue retired;          /* transfers that notes may still name */
    GTree *queues;           /* those that the program holds, by number */
    uint64_t busy_queues;
    uint64_t gates;     /* unset user events that commands wait for, and semaphores */
    bool has_cancelled; /* a user event has been set to an error */
    GQueue endings, late_launches;
    struct build_tree *build_tree;
    GHashTable *told; /* messages that are given once */
    uint64_t host_count, mapping_count, event_count, sync_point_count;
};

/* Does nothing once the script has ended. */
static inline void script_emit(struct script *script, struct step *step)
{
    step->seq = step->seq ? step->seq : script->seq;
    step->arena = &script->arena;
    step->allocations = &script->allocations;
    step->is_gated = script->gates > 0;
    if (script->end == SCRIPT_DONE && (step->kind != STEP_CALL || step->platform) && !script->take(script->data, step))
        script->end = SCRIPT_STOPPED;
}

/* For a step that has only a target. */
void script_emit_for(struct script *script, enum step_kind kind, struct entity *target);

/* A call of ours on `subject`'s platform, to be filled in and emitted. */
void script_begin_call(struct script *script, struct step *step, enum api_function_id id, const struct entity *subject);

/* Emits such a call, whose one argument is `subject`, and which may fail. */
void script_call(struct script *script, enum api_function_id id, struct entity *subject);

/* Ends the script. The text goes on from "call 5, clFinish, ". */
void script_refuse(struct script *script, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Keeps the call from the driver. That is a refusal, unless it was a query or failed when it was recorded. */
void script_flaw(struct script *script, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline bool script_has_succeeded(const struct script *script)
{
    return script->call->is_finished && !trace_call_failed(script->call);
}
