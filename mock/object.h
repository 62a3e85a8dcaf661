/* What all of the mock's objects share: handles, lifetime, and callbacks into the program. */
#pragma once

#include "mock/mock.h"

/* What a handle points to. Slots lie in one range and outlive their objects, so that we can tell a stale or
 * foreign handle without following it, and a loader can still route the call. */
struct slot {
    const union api_dispatch *dispatch;
    union {
        uintptr_t object; /* even, so that is_free is 0 */
        struct {
            uint32_t is_free : 1;
            uint32_t context : 31; /* the slot of the context that hears of a stale use */
            uint32_t next;         /* the slot that was freed after this one */
        } free;
    };
};

struct object {
    struct slot *handle;
    enum api_type_id type;   /* buffer, image or pipe for memory */
    enum api_type_id family; /* mem for those */
    uint32_t bytes;          /* of its whole structure */
    cl_uint references;      /* the program's */
    size_t holds;            /* those, and ours */
    struct platform *platform;
    struct context *context;      /* held, except by the context itself; or NULL */
    struct object *older, *newer; /* among all that live */
    struct notice *destructors;
    void (*destroy)(void *object); /* frees what the object owns; may be NULL */
};

/* A callback that is registered or due. */
struct notice {
    struct notice *next;
    void *function;
    void *handle; /* its first argument */
    void *user_data;
    struct object *held;
    enum { NOTICE_OF_OBJECT, NOTICE_OF_EVENT, NOTICE_OF_ERROR } kind;
    cl_int status;
    char text[];
};

/* Zeroed, with one reference; or NULL. The object takes its platform and context from `parent`, and holds the
 * context. Without a parent it lasts for ever. */
void *object_new(size_t size, enum api_type_id type, const struct object *parent, void (*destroy)(void *object));

extern struct slot *object_slots;
extern size_t object_slot_count;

ALWAYS_INLINE const struct slot *object_find_slot(const void *handle)
{
    uintptr_t offset = (uintptr_t)handle - (uintptr_t)object_slots;
    return offset < object_slot_count * sizeof *object_slots && offset % sizeof *object_slots == 0 ? handle : NULL;
}

/* NULL unless the handle is that of a live object of the type. Any memory object is of the type mem. */
ALWAYS_INLINE void *object_find(const void *handle, enum api_type_id type)
{
    const struct slot *slot = object_find_slot(handle);
    struct object *object = slot && !slot->free.is_free ? word_pointer(slot->object) : NULL;
    return object && (object->type == type || object->family == type) ? object : NULL;
}

/* For what object_cast() does not accept. */
cl_int object_reject(const void *handle, enum api_type_id type, const char *parameter) __attribute__((cold));

static inline void *object_handle(const void *object)
{
    return object ? ((const struct object *)object)->handle : NULL;
}

static inline void *object_hold(void *object)
{
    if (object)
        ((struct object *)object)->holds++;
    return object;
}

void object_destroy(struct object *object);

/* NOLINTNEXTLINE(misc-no-recursion): an object lets go of its parents, of which there are a few */
static inline void object_drop(void *data)
{
    struct object *object = data;
    if (object && --object->holds == 0)
        object_destroy(object);
}

/* Destroys all objects but platforms and root devices, whoever holds them, and makes no callback. Each is first shown
 * to `prepare`, while all of them still exist. */
void objects_destroy_all(void (*prepare)(struct object *object));

/* The program's. */
cl_int object_retain(void *object);
cl_int object_release(void *data);

cl_int object_add_destructor(void *data, void *function, void *user_data);

/* Rejects with CL_INVALID_CONTEXT unless they share one. */
cl_int object_check_context(const void *object, const void *other);

/* NULL if out of memory. */
struct notice *notice_new(void *function, void *handle, void *user_data);

/* Posts the reason for the current call's last rejection. */
void notice_post_reason(context_callback_fn notify, void *user_data);

/* The callback is made before the current call returns. Holds `object`, if there is one, until then. */
void notice_post(struct notice *notice, void *object);

/* Frees a list without making its callbacks. */
void notices_free(struct notice *first);

/* Forgets this thread's callbacks. A test that fails inside one jumps out of it. */
void notices_discard(void);
