/* A replay is a row of steps, which one thread takes one after another. The script makes them from a trace; a player
 * takes them on a driver, and `extract` writes them down as C. A step is valid only while it is being taken. */
#pragma once

#include "replay/allocations.h"
#include "replay/arena.h"
#include "trace/read/content.h"

/* What new memory is filled with. As a float or a double it is close to 0, and no NaN or denormal. */
enum { REPLAY_PATTERN = 0xa5 };

enum operand_kind {
    OPERAND_NUMBER,   /* NULL pointers too */
    OPERAND_ENTITY,   /* its value, plus `number` */
    OPERAND_INPUT,    /* points to a copy of `number` bytes and a NUL, in which the links are filled in */
    OPERAND_OUTPUT,   /* points to `number` zeros; after the call, the links' entities get their values from there */
    OPERAND_CALLBACK, /* a function that does nothing */
};

struct operand {
    enum operand_kind kind;
    uint64_t number;
    struct entity *entity;
    const uint8_t *bytes;
    struct link *links; /* by falling offset */
};

struct link {
    struct link *next;
    uint64_t offset;
    size_t bytes; /* 4 or 8 */
    struct operand operand;
};

/* A kernel on a queue, or a command buffer. */
struct launch {
    uint64_t number; /* from 1; 0 for a command buffer */
    uint64_t seq;
    struct entity *kernel; /* or the command buffer */
    GArray *uses;          /* struct use */
    bool is_late;          /* a user event held it back, and other commands may have run since */
};

/* Where the bytes of a check came from. */
struct reading {
    uint64_t seq;
    const struct api_function *function;
    struct entity *memory;
    struct span host;   /* all that was read, as recorded */
    struct span device; /* the same bytes within the storage */
    struct writer *writers;
    const struct scalar *scalar; /* what a kernel last took the storage for; or NULL */
    bool has_pattern;
};

/* Of all of the memory, as it is now. It takes no references. */
static inline struct reading reading_of(struct entity *memory)
{
    const struct memory *root = memory->memory->root->memory;
    return (struct reading){
        .memory = memory, .device = memory->memory->layout, .writers = root->writers, .scalar = root->scalar};
}

enum step_kind {
    STEP_CALL,
    STEP_FIND,  /* `target` is a platform or a device that the program found; survey_root() describes it */
    STEP_HOST,  /* make `target`: zeros, whose address is equal to the recorded one modulo 4096 */
    STEP_GONE,  /* `target`, a host stretch, a context or an allocation, is not used again */
    STEP_FILL,  /* fill `target`, the root of new memory, with the pattern; and wait for that */
    STEP_STORE, /* put the note's content in host memory */
    STEP_CHECK, /* compare host memory with it */
    /* For fine-grained memory, which the host and a device may both have changed since the last step of these four
     * kinds: take the note's byte wherever the device has changed nothing. The second also compares the others. */
    STEP_MERGE,
    STEP_SETTLE,
    STEP_READY, /* a watched launch comes next, and no command is in flight; left out if a user event prevents that */
    STEP_RAN,   /* a watched launch has ended, and no command is in flight */
    STEP_END,   /* the last */
};

enum expectation {
    EXPECT_STATUS,
    EXPECT_ANYTHING,
    /* These two are left out on another device than the recorded one. The second may fail for a different size. */
    EXPECT_STATUS_IF_SAME,
    EXPECT_ANSWER_IF_SAME,
};

struct step {
    enum step_kind kind;
    uint64_t seq;        /* of the recorded call that it belongs to, or follows */
    struct arena *arena; /* emptied after that call */

    /* STEP_CALL. If the function returns something new, args[function->returned] has the entity for it. */
    const struct api_function *function;
    struct entity *platform;
    const struct trace_call *recorded; /* NULL for a call that the script adds; its function may be another */
    enum expectation expectation;
    cl_int status;
    bool gives_null; /* an allocation without a status is to fail */
    bool is_gated;   /* a command may be waiting for the host, so to wait for anything could hang */
    bool is_alone;   /* of a command: every launch before it has ended */

    const struct launch *launch; /* also with the call that enqueues it */

    struct entity *target;

    /* The note's span starts origin[0] bytes into the target. If that is a mapping with pitches, those are used in
     * place of the note's, and origin[1] and origin[2] count rows and slices. */
    uint64_t origin[3];
    const struct trace_note *note;
    struct trace_file *file;
    const struct reading *reading;         /* of a check; may be NULL */
    const struct allocations *allocations; /* for pointers within the content */

    struct operand args[API_MAX_FIELDS]; /* one for each of the function's fields, and at least one */
};

/* Returns false to end the replay. */
typedef bool (*step_taker)(void *data, const struct step *step);

static inline struct operand operand_number(uint64_t number)
{
    return (struct operand){.kind = OPERAND_NUMBER, .number = number};
}

static inline struct operand operand_entity(struct entity *entity, uint64_t offset)
{
    return (struct operand){.kind = OPERAND_ENTITY, .number = offset, .entity = entity};
}

static inline struct operand operand_input(const void *bytes, size_t size)
{
    return (struct operand){.kind = OPERAND_INPUT, .number = size, .bytes = bytes};
}

static inline struct operand operand_output(size_t size)
{
    return (struct operand){.kind = OPERAND_OUTPUT, .number = size};
}

static inline void operand_link(struct operand *operand, struct arena *arena, uint64_t offset, size_t bytes,
                                struct operand linked)
{
    struct link *link = arena_take(arena, sizeof *link);
    /* Member by member: a copy of the whole would wait for the stores that have just made it. */
    *link = (struct link){
        operand->links, offset, bytes, {linked.kind, linked.number, linked.entity, linked.bytes, linked.links}};
    operand->links = link;
}

/* The entity that an operand is, or the last that it holds; or NULL. */
static inline struct entity *operand_subject(const struct operand *operand)
{
    return operand->links ? operand->links->operand.entity : operand->entity;
}
