/* Platforms and devices, which answer as their profiles say. */
#pragma once

#include "mock/object.h"
#include "mock/profile/profile.h"

struct platform {
    struct object object;
    const struct profile *profile; /* its first device's */
    cl_version version;
    size_t slot_count; /* of the functions that this version has */
    size_t device_count;
    struct device *devices[];
};

/* The limits that every launch is held to, which are too slow to look up each time. */
struct launch_limits {
    size_t dimensions, group_size, item_sizes[3];
    size_t kernel_group_size; /* CL_KERNEL_WORK_GROUP_SIZE */
    size_t pointer_bytes, argument_bytes, local_bytes, constant_bytes, constant_args, read_images, write_images,
        samplers;
    size_t alignment;    /* of sub-buffers, in bytes */
    size_t largest_size; /* that the device's size_t holds */
    size_t largest_allocation;
};

struct device {
    struct object object;
    const struct profile *profile;
    uint64_t fingerprint; /* of the profile */
    struct launch_limits limits;
    struct device *parent; /* held; NULL for a root device */
    struct device *root;
    cl_uint compute_units;
    uint8_t twin_count;                      /* of the root devices before it that have its profile's UUID */
    cl_device_partition_property *partition; /* how it was made */
    size_t partition_words;
    uint64_t used_bytes; /* of a root device's memory */
};

/* The first that has a device. NULL if the profiles did not load. */
struct platform *platform_first(void);

/* Takes the platforms' devices away, and shares these out. Once a loader has listed the platforms, no more are made.
 * False if out of memory. */
bool platforms_offer(struct device *const *devices, size_t count);

/* It has no platform until it is offered. */
struct device *device_new_root(const struct profile *profile);

/* Replies as the profile says, but with --long-strings makes a text longer. */
cl_int platform_reply(struct info_query query, const struct profile_answer *answer);

/* Sets *count to the number of the platform's devices of a type, and puts as many as fit in `devices`. */
cl_int platform_choose_devices(const struct platform *platform, cl_device_type type, struct device **devices,
                               size_t *count);

static inline uint64_t device_number(const struct device *device, cl_device_info key)
{
    return profile_number(device->profile, key);
}

/* object_find() for an argument of the current call: on failure it rejects, and sets *status. It also refuses a call
 * that is newer than the object's platform. */
ALWAYS_INLINE void *object_cast(const void *handle, enum api_type_id type, const char *parameter, cl_int *status)
{
    if (type == API_TYPE_PLATFORM && !handle)
        handle = object_handle(platform_first());
    struct object *object = object_find(handle, type);
    struct mock_call *call = mock_call;
    if (LIKELY(object) && !call->context)
        call->context = object_handle(object->context);
    if (LIKELY(object && api_functions[call->function].slot < (int)object->platform->slot_count))
        return object;
    *status = object_reject(handle, type, parameter);
    return NULL;
}

static inline bool object_has_version(const void *object, cl_version version)
{
    return ((const struct object *)object)->platform->version >= version;
}

enum { MOST_DEVICES = PROFILES_MOST };
