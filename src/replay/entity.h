/* Whatever has one value in the recording and another in a replay. */
#pragma once

#include "trace/read/objects.h"
#include "trace/span.h"

/* So many players can follow one script in step. */
enum { REPLAY_PLAYERS = 2 };

enum entity_kind {
    ENTITY_OBJECT,     /* an OpenCL object, the program's or an event of ours */
    ENTITY_ALLOCATION, /* SVM or USM */
    ENTITY_HOST,       /* a stretch of the program's own memory that transfers use */
    ENTITY_MAPPING,    /* what a map returned */
    ENTITY_NUMBER,     /* a sync point, or a pitch of a mapping */
};

/* Of a buffer, an image, a pipe or an allocation. */
struct memory {
    struct entity *root; /* whose storage it is part of, or the entity itself; borrowed */
    struct span layout;  /* within that storage, which starts at 0 */
    cl_mem_flags flags;
    cl_image_format format;
    struct image_kind image; /* the type is CL_MEM_OBJECT_BUFFER for an allocation too */
    struct entity *host;     /* under CL_MEM_USE_HOST_PTR */
    bool is_usm, is_fine_grained, is_device_only;

    /* Of a root. */
    bool is_new;                 /* nothing has used it yet */
    bool has_pattern;            /* some of it may never have been written */
    struct writer *writers;      /* see writers.h */
    const struct scalar *scalar; /* as a kernel last took it, or NULL */
};

/* Memory that a kernel or a command buffer can reach. */
struct use {
    struct entity *memory; /* counted; NULL if the argument is something else */
    int index;             /* of the argument, or -1 */
    bool may_write;
};

struct attachment {
    void *data;
    GDestroyNotify free;
};

struct entity {
    enum entity_kind kind;
    const struct api_type *type; /* of an object */
    const char *noun;            /* with the number, its name: buffer#3 as in `dump`, or host#1 */
    uint64_t number;
    uint64_t recorded; /* its handle or address */
    uint64_t bytes;    /* from there on, of all that is memory */
    uint64_t values[REPLAY_PLAYERS];

    /* One for each player, and the last for `extract`. Freed with the entity. */
    struct attachment attachments[REPLAY_PLAYERS + 1];

    /* It exists in the driver while one of these is not 0. */
    uint64_t references, holders;
    unsigned depth;                    /* how many others in a row it is made from */
    struct entity *parent;             /* which it holds: the first object that its creation named */
    GPtrArray *others;                 /* further ones that it holds, or NULL */
    struct entity *context, *platform; /* borrowed, or NULL */
    GPtrArray *gates;                  /* of a queue or an event: see gates.h; or NULL */

    bool is_root;   /* a platform or a device that is found, not made */
    bool is_absent; /* the replay has nothing for it */

    struct memory *memory; /* or NULL */
    union {
        struct {
            char *name;     /* a GRefString; see layout_plain_name() */
            GArray *params; /* struct kernel_param; NULL if no driver has told */
            GArray *uses;   /* struct use: one for each argument, then the indirect ones */
            guint argument_count;
            GHashTable *sync_points;
        } kernel; /* a command buffer too */
        struct {
            bool is_unset, is_gate; /* a user event; and a command waits for it */
            bool is_forced;         /* set by the replay, before the program did */
            bool has_ended;
            uint64_t awaited_callbacks;
        } event;
        struct {
            bool is_in_order;
            bool is_busy; /* a launch may not have ended */
        } queue;
        struct {
            struct entity *of;         /* counted */
            struct span span;          /* as recorded */
            struct entity *pitches[2]; /* of an image: between the rows of that span, and its slices */
            struct span mapped;        /* within the storage */
            bool is_writable;
        } mapping;
        struct {
            uint64_t last_use, users;
            bool is_lent; /* to a memory object, which may outlive the program's last release */
        } host;
        struct origin *origin; /* of a program: see programs.h */
    };
    uint32_t count; /* of entity_ref() */
};

struct entity *entity_new(enum entity_kind kind, const char *noun, uint64_t number);
void entity_unref(void *data); /* accepts NULL */

static inline struct entity *entity_ref(struct entity *entity)
{
    if (entity)
        entity->count++;
    return entity;
}

static inline bool entity_is(const struct entity *entity, enum api_type_id type)
{
    return entity->type == &api_types[type];
}

static inline bool entity_is_alive(const struct entity *entity)
{
    return entity->references > 0 || entity->holders > 0 || entity->is_root;
}

/* For printf("%s#%" PRIu64). */
#define ENTITY_FORMAT "%s#%" G_GUINT64_FORMAT
#define ENTITY_NAME(entity) (entity)->noun, (entity)->number

/* What is known of a kernel's parameter, or NULL. */
const struct kernel_param *entity_param(const struct entity *kernel, int index);

/* The size of the words of fine-grained memory that count as the host's or the device's as a whole. */
size_t entity_word_bytes(const struct entity *allocation);

/* An array of struct use. */
GArray *uses_new(void);
void uses_add(GArray *uses, struct use use);
