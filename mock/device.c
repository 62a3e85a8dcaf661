#include "api/query_origins.h"
#include "mock/compile/compile.h"
#include "mock/event.h"
#include "mock/platform.h"
#include "mock/profile/queries.h"

#include <stdlib.h>

static struct launch_limits read_limits(const struct device *device)
{
    struct launch_limits limits = {
        .dimensions = word_min(device_number(device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS), 3),
        .group_size = device_number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
        .pointer_bytes = device_number(device, CL_DEVICE_ADDRESS_BITS) / 8,
        .argument_bytes = device_number(device, CL_DEVICE_MAX_PARAMETER_SIZE),
        .local_bytes = device_number(device, CL_DEVICE_LOCAL_MEM_SIZE),
        .constant_bytes = device_number(device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
        .constant_args = device_number(device, CL_DEVICE_MAX_CONSTANT_ARGS),
        .read_images = device_number(device, CL_DEVICE_MAX_READ_IMAGE_ARGS),
        .write_images = device_number(device, CL_DEVICE_MAX_WRITE_IMAGE_ARGS),
        .samplers = device_number(device, CL_DEVICE_MAX_SAMPLERS),
        .alignment = word_max(device_number(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1),
        .largest_size = word_mask(device_number(device, CL_DEVICE_ADDRESS_BITS) / 8),
        .largest_allocation = device_number(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
    };
    const struct profile_answer *sizes = profile_find(device->profile, CL_DEVICE_MAX_WORK_ITEM_SIZES);
    for (size_t i = 0; i < COUNT_OF(limits.item_sizes); i++)
        limits.item_sizes[i] = sizes && i < sizes->size / sizeof(size_t) ? word_at(sizes->bytes, i) : 1;
    size_t told = device->profile->kernel_group_size;
    limits.kernel_group_size = told ? word_min(told, limits.group_size) : limits.group_size;
    return limits;
}

struct device *device_new_root(const struct profile *profile)
{
    struct device *device = object_new(sizeof *device, API_TYPE_DEVICE, NULL, NULL);
    if (device) {
        device->profile = profile;
        device->fingerprint = compile_fingerprint(profile);
        device->root = device;
        device->limits = read_limits(device);
        device->compute_units = (cl_uint)device_number(device, CL_DEVICE_MAX_COMPUTE_UNITS);
    }
    return device;
}

static cl_int answer_as_part(const struct device *device, cl_device_info name, struct info_query query)
{
    switch (name) {
    case CL_DEVICE_PARENT_DEVICE:
        return REPLY(query, void *, object_handle(device->parent));
    case CL_DEVICE_PARTITION_TYPE:
        return device->parent
                   ? info_reply(query, device->partition, device->partition_words * sizeof *device->partition)
                   : REPLY(query, cl_device_partition_property, 0);
    case CL_DEVICE_REFERENCE_COUNT:
        return REPLY(query, cl_uint, device->object.references);
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
        return REPLY(query, cl_uint, (cl_uint)word_min(device_number(device, name), device->compute_units));
    default:
        return UNKNOWN_QUERY;
    }
}

/* Their answers are addresses, which no profile can hold. */
static cl_int answer_of_spirv(const struct device *device, cl_device_info name, struct info_query query)
{
    static const char *const sets[] = {"OpenCL.std"};
    bool has_sets = name == API_SPIRV_INSTRUCTION_SETS && *profile_text(device->profile, CL_DEVICE_IL_VERSION);
    return query_is_offered(device->profile, query_of(name)) ? info_reply(query, sets, has_sets ? sizeof sets : 0)
                                                             : UNKNOWN_QUERY;
}

static cl_int reply_uuid(const struct device *device, const struct profile_answer *stated, struct info_query query)
{
    uint8_t uuid[CL_UUID_SIZE_KHR];
    memcpy(uuid, stated->bytes, sizeof uuid);
    uuid[sizeof uuid - 1] += device->root->twin_count;
    return info_reply(query, uuid, sizeof uuid);
}

static cl_int answer(const struct device *device, cl_device_info name, struct info_query query)
{
    if (name == CL_DEVICE_PLATFORM)
        return REPLY(query, void *, object_handle(device->object.platform));
    if (name == CL_DEVICE_MAX_COMPUTE_UNITS)
        return REPLY(query, cl_uint, device->compute_units);
    if (name == API_SPIRV_INSTRUCTION_SETS || name == API_SPIRV_EXTENSIONS)
        return answer_of_spirv(device, name, query);
    cl_int status = device->profile->version >= OPENCL(1, 2) ? answer_as_part(device, name, query) : UNKNOWN_QUERY;
    const struct profile_answer *found = query_is_platforms(name) ? NULL : profile_find(device->profile, name);
    if (name == CL_DEVICE_UUID_KHR && found)
        return reply_uuid(device, found, query);
    return status == UNKNOWN_QUERY && found ? platform_reply(query, found) : status;
}

cl_int mock_clGetDeviceInfo(struct device *device, cl_device_info name, struct info_query query)
{
    return mock_finish_query(answer(device, name, query), name, query);
}

cl_int mock_clRetainDevice(struct device *device)
{
    return device->parent ? object_retain(device) : CL_SUCCESS;
}

cl_int mock_clReleaseDevice(struct device *device)
{
    return device->parent ? object_release(device) : CL_SUCCESS;
}

struct partition {
    cl_uint units[MOST_DEVICES];
    size_t count;
    size_t words;                     /* of the property list, with its terminator */
    cl_device_affinity_domain domain; /* that was used; or 0 */
};

static bool can_partition(const struct device *device, cl_device_partition_property kind)
{
    const struct profile_answer *kinds = profile_find(device->profile, CL_DEVICE_PARTITION_PROPERTIES);
    for (size_t i = 0; kind != 0 && kinds && i < kinds->size / sizeof kind; i++)
        if (word_at(kinds->bytes, i) == (uint64_t)kind)
            return true;
    return false;
}

static cl_int divide_equally(const struct device *device, cl_device_partition_property units, size_t most,
                             struct partition *partition)
{
    if (units <= 0)
        return reject(CL_INVALID_VALUE, "a sub-device cannot have %ld compute units", units);
    if (most == 0)
        return reject(CL_DEVICE_PARTITION_FAILED, "this device has at most 0 sub-devices");
    if (units > device->compute_units)
        return reject(CL_DEVICE_PARTITION_FAILED, "%ld compute units are more than this device's %u", units,
                      device->compute_units);
    for (; partition->count < word_min(device->compute_units / (size_t)units, most); partition->count++)
        partition->units[partition->count] = (cl_uint)units;
    return CL_SUCCESS;
}

static cl_int divide_by_counts(const struct device *device, const cl_device_partition_property *counts, size_t most,
                               struct partition *partition)
{
    cl_uint left = device->compute_units;
    for (; *counts != CL_DEVICE_PARTITION_BY_COUNTS_LIST_END; counts++, partition->words++) {
        if (partition->count == most)
            return reject(CL_INVALID_DEVICE_PARTITION_COUNT, "this device has at most %zu sub-devices", most);
        if (*counts < 0 || *counts > left)
            return reject(CL_INVALID_DEVICE_PARTITION_COUNT, "the counts do not fit this device's %u compute units",
                          device->compute_units);
        left -= partition->units[partition->count++] = (cl_uint)*counts;
    }
    return partition->count ? CL_SUCCESS : reject(CL_INVALID_DEVICE_PARTITION_COUNT, "the list of counts is empty");
}

static cl_int divide_by_domain(const struct device *device, cl_device_affinity_domain domain, size_t most,
                               struct partition *partition)
{
    cl_device_affinity_domain domains = device_number(device, CL_DEVICE_PARTITION_AFFINITY_DOMAIN);
    if (!(domains & domain) || domain & (domain - 1))
        return reject(CL_INVALID_VALUE, "this device has no affinity domain 0x%lX", domain);
    if (device->compute_units < 2)
        return reject(CL_DEVICE_PARTITION_FAILED, "one compute unit cannot be divided");
    /* The outermost domain has the lowest bit. */
    partition->domain = domain == CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE ? domains & -domains : domain;
    /* A profile does not tell how the units share caches, so each domain is half of them. */
    return divide_equally(device, device->compute_units / 2, most, partition);
}

static cl_int plan_partition(const struct device *device, const cl_device_partition_property *properties,
                             struct partition *partition)
{
    if (!properties || !can_partition(device, properties[0]))
        return reject(CL_INVALID_VALUE, "this device cannot be partitioned in the way 0x%lX",
                      properties ? properties[0] : 0);
    size_t most = word_min(device_number(device, CL_DEVICE_PARTITION_MAX_SUB_DEVICES), MOST_DEVICES);
    partition->words = 3;
    if (properties[0] == CL_DEVICE_PARTITION_BY_COUNTS)
        return divide_by_counts(device, properties + 1, most, partition);
    if (properties[1] && properties[2])
        return reject(CL_INVALID_VALUE, "the list goes on after one way of partitioning");
    return properties[0] == CL_DEVICE_PARTITION_EQUALLY ? divide_equally(device, properties[1], most, partition)
                                                        : divide_by_domain(device, properties[1], most, partition);
}

static void destroy_sub_device(void *data)
{
    struct device *device = data;
    free(device->partition);
    object_drop(device->parent);
}

static struct device *make_sub_device(struct device *parent, const cl_device_partition_property *properties,
                                      size_t words, cl_uint units)
{
    struct device *device = object_new(sizeof *device, API_TYPE_DEVICE, &parent->object, destroy_sub_device);
    if (!device)
        return NULL;
    *device = (struct device){.object = device->object,
                              .profile = parent->profile,
                              .fingerprint = parent->fingerprint,
                              .limits = parent->limits,
                              .parent = object_hold(parent),
                              .root = parent->root,
                              .compute_units = units,
                              .partition = calloc(words, sizeof *properties),
                              .partition_words = words};
    if (!device->partition) {
        object_drop(device);
        return NULL;
    }
    memcpy(device->partition, properties, (words - 1) * sizeof *properties);
    return device;
}

cl_int mock_clCreateSubDevices(struct device *device, const cl_device_partition_property *properties, cl_uint capacity,
                               cl_device_id *list, cl_uint *count_ret)
{
    struct partition partition = {.count = 0};
    TRY(plan_partition(device, properties, &partition));
    size_t depth = 1;
    for (const struct device *each = device->parent; each; each = each->parent)
        depth++;
    TRY(mock_check_depth(depth));
    if (list && capacity < partition.count)
        return reject(CL_INVALID_VALUE, "the partition gives %zu devices, but there is room for %u", partition.count,
                      capacity);
    const cl_device_partition_property by_domain[] = {CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, partition.domain, 0};
    properties = partition.domain ? by_domain : properties;
    for (size_t i = 0; list && i < partition.count; i++) {
        list[i] = object_handle(make_sub_device(device, properties, partition.words, partition.units[i]));
        if (!list[i]) {
            while (i-- > 0)
                object_drop(object_find(list[i], API_TYPE_DEVICE));
            return reject_memory();
        }
    }
    if (count_ret)
        *count_ret = (cl_uint)partition.count;
    return CL_SUCCESS;
}

cl_int mock_clGetHostTimer(struct device *device, cl_ulong *host_ns)
{
    if (!profile_number(device->object.platform->profile, CL_PLATFORM_HOST_TIMER_RESOLUTION))
        return reject(CL_INVALID_OPERATION, "this platform has no host timer");
    if (!host_ns)
        return reject(CL_INVALID_VALUE, "a time stamp's pointer is NULL");
    *host_ns = event_clock_advance(EVENT_STEP_NS);
    return CL_SUCCESS;
}

cl_int mock_clGetDeviceAndHostTimer(struct device *device, cl_ulong *device_ns, cl_ulong *host_ns)
{
    cl_ulong now_ns = 0;
    TRY(mock_clGetHostTimer(device, device_ns && host_ns ? &now_ns : NULL));
    if (device_ns && host_ns)
        *device_ns = *host_ns = now_ns;
    return CL_SUCCESS;
}
