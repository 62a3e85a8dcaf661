#include "mock/object.h"

#include "mock/arena.h"
#include "mock/platform.h"
#include "mock/spares.h"
#include "mock/watchdog.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
    MOST_SLOTS = 1 << 24,
    SLOTS_SHARE = 16,        /* of a limited address space */
    RESTING_SLOTS = 1 << 16, /* a stale handle is recognized until this many more objects have gone */
};

struct slot *object_slots;
size_t object_slot_count;
struct free_list spares_by_size[COUNT_OF(spares_by_size)];

static struct slot *first_free, *last_free;
static size_t free_count, slot_capacity;

/* A ring of the objects that a reset destroys. */
static struct object living = {.older = &living, .newer = &living};

/* Handles must lie in one range, which cannot grow. */
static void reserve_slots(void)
{
    for (size_t bytes = word_min(MOST_SLOTS * sizeof *object_slots, arena_address_limit() / SLOTS_SHARE);
         !object_slots && bytes >= sizeof *object_slots; bytes /= 2) {
        void *range = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        object_slots = range == MAP_FAILED ? NULL : range;
        slot_capacity = object_slots ? bytes / sizeof *object_slots : 0;
    }
}

static struct slot *take_slot(void)
{
    if (UNLIKELY(!object_slots))
        reserve_slots();
    if (free_count <= RESTING_SLOTS && object_slot_count < slot_capacity)
        return &object_slots[object_slot_count++];
    if (free_count == 0)
        return NULL;
    struct slot *slot = first_free;
    first_free = &object_slots[slot->free.next];
    free_count--;
    return slot;
}

static void free_slot(struct slot *slot, const struct slot *context)
{
    slot->free = (__typeof__(slot->free)){.is_free = 1, .context = (context ? context : slot) - object_slots};
    if (free_count++ == 0)
        first_free = slot;
    else
        last_free->free.next = slot - object_slots;
    last_free = slot;
}

void *object_new(size_t size, enum api_type_id type, const struct object *parent, void (*destroy)(void *object))
{
    struct object *object = spares_take(size);
    struct slot *slot = object ? take_slot() : NULL;
    if (!slot) {
        free(object);
        return NULL;
    }
    memset(object + 1, 0, size - sizeof *object);
    *slot = (struct slot){.dispatch = &mock_table, .object = (uintptr_t)object};
    *object = (struct object){.handle = slot,
                              .type = type,
                              .family = (enum api_type_id)(api_types[type].family - api_types),
                              .bytes = (uint32_t)word_min(size, UINT32_MAX),
                              .references = 1,
                              .holds = 1,
                              .destroy = destroy};
    if (parent) {
        object->platform = parent->platform;
        object->context = object_hold(parent->context);
        object->older = living.older;
        object->newer = &living;
        living.older = living.older->newer = object;
    }
    return object;
}

static cl_int invalid_status(enum api_type_id type)
{
    static const cl_int statuses[API_TYPE_COUNT] = {
        [API_TYPE_PLATFORM] = CL_INVALID_PLATFORM, [API_TYPE_DEVICE] = CL_INVALID_DEVICE,
        [API_TYPE_CONTEXT] = CL_INVALID_CONTEXT,   [API_TYPE_QUEUE] = CL_INVALID_COMMAND_QUEUE,
        [API_TYPE_MEM] = CL_INVALID_MEM_OBJECT,    [API_TYPE_SAMPLER] = CL_INVALID_SAMPLER,
        [API_TYPE_PROGRAM] = CL_INVALID_PROGRAM,   [API_TYPE_KERNEL] = CL_INVALID_KERNEL,
        [API_TYPE_EVENT] = CL_INVALID_EVENT,
    };
    return statuses[api_types[type].family - api_types];
}

static cl_int reject_handle(const void *handle, enum api_type_id type, const char *parameter)
{
    const struct slot *slot = object_find_slot(handle);
    if (slot && slot->free.is_free && !mock_call->context)
        mock_call->context = &object_slots[slot->free.context];
    if (!slot || slot->free.is_free)
        return reject(invalid_status(type), "%s %s", parameter,
                      !handle ? "is NULL"
                      : slot  ? "has been released"
                              : "is not an object of this platform");
    struct object *other = word_pointer(slot->object);
    mock_call->context = mock_call->context ? mock_call->context : object_handle(other->context);
    return reject(invalid_status(type), "%s is of the kind '%s', not '%s'", parameter, api_types[other->type].name,
                  api_types[type].name);
}

cl_int object_reject(const void *handle, enum api_type_id type, const char *parameter)
{
    const struct object *object = object_find(handle, type);
    if (!object)
        return reject_handle(handle, type, parameter);
    cl_version version = object->platform->version;
    return reject(CL_INVALID_OPERATION, "the function is newer than this platform's OpenCL %u.%u",
                  CL_VERSION_MAJOR(version), CL_VERSION_MINOR(version));
}

/* NOLINTNEXTLINE(misc-no-recursion): see object_drop() */
void object_destroy(struct object *object)
{
    for (struct notice *notice = NULL; (notice = object->destructors);) {
        object->destructors = notice->next;
        notice_post(notice, NULL);
    }
    free_slot(object->handle, object_handle(object->context));
    if (object->destroy)
        object->destroy(object);
    if (object->type != API_TYPE_CONTEXT)
        object_drop(object->context);
    object->older->newer = object->newer;
    object->newer->older = object->older;
    spares_give(object, object->bytes);
}

void objects_destroy_all(void (*prepare)(struct object *object))
{
    /* So that none goes when another lets go of it. */
    for (struct object *object = living.older; object != &living; object = object->older)
        object->holds += SIZE_MAX / 2;
    for (struct object *object = living.older; object != &living; object = object->older) {
        prepare(object);
        notices_free(object->destructors);
        free_slot(object->handle, object_handle(object->context));
    }
    for (struct object *object = living.older; object != &living; object = object->older)
        if (object->destroy)
            object->destroy(object);
    for (struct object *object = NULL; (object = living.older) != &living; free(object))
        living.older = object->older;
    living.newer = &living;
}

cl_int object_retain(void *object)
{
    ((struct object *)object_hold(object))->references++;
    return CL_SUCCESS;
}

cl_int object_release(void *data)
{
    struct object *object = data;
    if (object->references == 0)
        return reject(invalid_status(object->type), "the %s has been released more often than retained",
                      api_types[object->type].name);
    object->references--;
    object_drop(object);
    return CL_SUCCESS;
}

cl_int object_add_destructor(void *data, void *function, void *user_data)
{
    struct object *object = data;
    if (!function)
        return reject(CL_INVALID_VALUE, "pfn_notify is NULL");
    struct notice *notice = notice_new(function, object->handle, user_data);
    if (!notice)
        return reject_memory();
    notice->next = object->destructors; /* the last one registered is called first */
    object->destructors = notice;
    if (mock_settings.strict)
        watchdog_add_destructor();
    return CL_SUCCESS;
}

cl_int object_check_context(const void *object, const void *other)
{
    const struct object *a = object;
    const struct object *b = other;
    if (LIKELY(a->context == b->context))
        return CL_SUCCESS;
    return reject(CL_INVALID_CONTEXT, "the %s and the %s belong to different contexts", api_types[a->type].name,
                  api_types[b->type].name);
}
