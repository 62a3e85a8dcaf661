/* What the rules have found, with repeats folded. */
#pragma once

#include "api/api.h"

#include <glib.h>

enum rule {
    RULE_LEAK,
    RULE_USE_AFTER_RELEASE,
    RULE_DOUBLE_RELEASE,
    RULE_RACE,
    RULE_HOST_CHANGED,
    RULE_HOST_RACE,
    RULE_USE_WHILE_MAPPED,
    RULE_UNINITIALIZED_READ,
    RULE_MISSING_FLUSH,
    RULE_ARGUMENT_RACE,
    RULE_BLOCKING_IN_CALLBACK,
    RULE_UNSET_EVENT,
    RULE_PROFILE,     /* found by a rehearsal, not by the engine */
    RULE_FAILED_CALL, /* from here on they are notes */
    RULE_REPEATED_UPLOAD,
    RULE_ROUND_TRIP,
    RULE_REPEATED_BUILD,
    RULE_REPEATED_ALLOCATION,
    RULE_NEEDLESS_WAIT,
    RULE_COUNT
};

/* Such as "use-after-release". Users' scripts depend on these. */
const char *rule_name(enum rule rule);

static inline bool rule_is_note(enum rule rule)
{
    return rule >= RULE_FAILED_CALL;
}

/* A call, as much of it as a finding shows. */
struct site {
    const struct api_function *function; /* NULL if there is no such call */
    const char *kernel;                  /* the name of the one that it uses, interned; or NULL */
    GBytes *frames;                      /* or NULL */
    uint64_t seq;
    uint32_t tid;
    bool is_hidden; /* by a filter of the recording, so `seq` is not its own */
};

/* As in buffer#3. */
struct label {
    const struct api_type *type; /* NULL if there is no such object */
    uint64_t number;
};

enum { FINDING_MOST_CALLS = 3, FINDING_MOST_OBJECTS = 8 };

/* All but the counts, `cost_ns` and `objects` are those of the first time. */
struct finding {
    enum rule rule;
    bool is_error; /* else a note or a warning, where the calls cannot tell; no run fails by those */
    uint64_t count, process_count;
    uint64_t cost_ns;    /* of a note: the time in its calls */
    uint32_t variant;    /* keeps apart what would else be folded */
    uint32_t pid, rank;  /* the second as in a trace's header */
    const char *host;    /* of a process with a rank; interned */
    size_t last_process; /* its index */
    char *text;
    struct finding_call {
        const char *role; /* such as "released by" */
        struct site site;
    } calls[FINDING_MOST_CALLS];
    struct label objects[FINDING_MOST_OBJECTS];
};

/* Starts as zeros. */
struct findings {
    GPtrArray *list; /* struct finding, in the order of their first times; NULL while there is none */
    size_t error_count, warning_count, note_count;
    GHashTable *folded;
};

struct trace_process;

/* Leaves it empty, and fit for use. */
void findings_finish(struct findings *findings);

/* Returns the new finding, which has no text yet; or NULL if it repeats one, by its rule and its places in the code. */
struct finding *findings_add(struct findings *findings, const struct finding *draft,
                             const struct trace_process *process);

/* Removes those that `is_unwanted`, and returns how many they were. */
size_t findings_remove(struct findings *findings, bool (*is_unwanted)(void *data, const struct finding *finding),
                       void *data);
