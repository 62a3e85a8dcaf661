#include "base/words.h"
#include "mock/profile/formats.h"
#include "mock/profile/settle.h"

enum { MOST_LIMITS = 13 };

#define IEEE_754                                                                                                       \
    (CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA)

/* An answer that is 0 without the capability. */
struct limit {
    cl_uint key;
    uint64_t least; /* what a device that gains the capability gets */
};

/* Any member may be 0. One that needs another comes after it. */
static const struct capability {
    const char *extension, *feature;
    const char *needs;     /* a feature of an earlier row */
    const char *name_part; /* of further extensions and features that go when it goes */
    struct limit flag;     /* the answer that tells whether it is there */
    struct limit limits[MOST_LIMITS];
    cl_mem_object_type image_type; /* these formats go too; 0 for every type */
    cl_mem_flags image_access;
} capabilities[] = {
    {.extension = "cl_khr_fp64",
     .feature = "__opencl_c_fp64",
     .name_part = "_fp64",
     .flag = {CL_DEVICE_DOUBLE_FP_CONFIG, IEEE_754},
     .limits = {{CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, 1}, {CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, 1}}},
    {.extension = "cl_khr_fp16",
     .flag = {CL_DEVICE_HALF_FP_CONFIG, CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST},
     .limits = {{CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, 1}, {CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF, 1}}},
    {.feature = "__opencl_c_images",
     .name_part = "image",
     .flag = {CL_DEVICE_IMAGE_SUPPORT, CL_TRUE},
     .limits = {{CL_DEVICE_MAX_READ_IMAGE_ARGS, 128},
                {CL_DEVICE_MAX_WRITE_IMAGE_ARGS, 64},
                {CL_DEVICE_IMAGE2D_MAX_WIDTH, 16384},
                {CL_DEVICE_IMAGE2D_MAX_HEIGHT, 16384},
                {CL_DEVICE_IMAGE3D_MAX_WIDTH, 2048},
                {CL_DEVICE_IMAGE3D_MAX_HEIGHT, 2048},
                {CL_DEVICE_IMAGE3D_MAX_DEPTH, 2048},
                {CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, 65536},
                {CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, 2048},
                {CL_DEVICE_MAX_SAMPLERS, 16},
                {CL_DEVICE_IMAGE_PITCH_ALIGNMENT, 0},
                {CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, 0}},
     .image_access = FORMATS_ANY_ACCESS},
    {.feature = "__opencl_c_read_write_images",
     .needs = "__opencl_c_images",
     .flag = {CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, 64},
     .image_access = CL_MEM_KERNEL_READ_AND_WRITE},
    {.extension = "cl_khr_3d_image_writes",
     .feature = "__opencl_c_3d_image_writes",
     .needs = "__opencl_c_images",
     .image_type = CL_MEM_OBJECT_IMAGE3D,
     .image_access = FORMATS_ANY_ACCESS & ~CL_MEM_READ_ONLY},
    {.feature = "__opencl_c_pipes",
     .flag = {CL_DEVICE_PIPE_SUPPORT, CL_TRUE},
     .limits = {{CL_DEVICE_MAX_PIPE_ARGS, 16},
                {CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, 1},
                {CL_DEVICE_PIPE_MAX_PACKET_SIZE, 1024}}},
    {.feature = "__opencl_c_generic_address_space", .flag = {CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, CL_TRUE}},
    {.feature = "__opencl_c_work_group_collective_functions",
     .flag = {CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, CL_TRUE}},
    {.feature = "__opencl_c_program_scope_global_variables",
     .flag = {CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, 65536},
     .limits = {{CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, 0}}},
};

/* Whether the device has a capability, and the layer that says so; 0 if none speaks of it. */
struct verdict {
    bool is_present;
    unsigned layer;
};

static unsigned layer_of_value(const struct draft *draft, cl_uint key)
{
    return key && profile_find(&draft->profile, key) ? draft_layer(draft, key) : 0;
}

/* The latest layer decides. Within one, either the flag or the extension can take the capability away; the list
 * of features, which real drivers leave incomplete, counts only where neither is stated. */
static struct verdict judge(const struct draft *draft, const struct capability *capability)
{
    const struct profile *profile = &draft->profile;
    struct verdict verdict = {profile_number(profile, capability->flag.key) != 0,
                              layer_of_value(draft, capability->flag.key)};
    unsigned layer = capability->extension ? layer_of_value(draft, CL_DEVICE_EXTENSIONS) : 0;
    if (layer && layer >= verdict.layer)
        verdict = (struct verdict){
            profile_has(profile, capability->extension) && (layer > verdict.layer || verdict.is_present), layer};
    layer = capability->feature ? layer_of_value(draft, CL_DEVICE_OPENCL_C_FEATURES) : 0;
    if (layer > verdict.layer)
        verdict = (struct verdict){profile_has(profile, capability->feature), layer};
    /* Only its limits may speak of it. The flag, which this device has to answer, must then agree with them. */
    for (const struct limit *limit = capability->limits; !verdict.layer && limit->key; limit++)
        if (query_is_core(profile, capability->flag.key) && profile_number(profile, limit->key))
            verdict = (struct verdict){true, draft_layer(draft, limit->key)};
    return verdict;
}

static void raise_from_zero(struct draft *draft, struct limit limit, unsigned layer)
{
    if (limit.key && draft_layer(draft, limit.key) < layer && !profile_number(&draft->profile, limit.key))
        draft_set_number(draft, limit.key, limit.least);
}

static void grant(struct draft *draft, const struct capability *capability, unsigned layer)
{
    if (capability->extension)
        draft_add_name(draft, CL_DEVICE_EXTENSIONS, capability->extension);
    if (capability->feature && draft_layer(draft, CL_DEVICE_OPENCL_C_FEATURES) < layer)
        draft_add_name(draft, CL_DEVICE_OPENCL_C_FEATURES, capability->feature);
    raise_from_zero(draft, capability->flag, layer);
    for (const struct limit *limit = capability->limits; limit->key; limit++)
        raise_from_zero(draft, *limit, layer);
}

static bool belongs_to(struct word name, const void *data)
{
    const struct capability *capability = data;
    if (capability->name_part)
        return memmem(name.start, name.length, capability->name_part, strlen(capability->name_part)) != NULL;
    return (capability->extension && word_is(name, capability->extension)) ||
           (capability->feature && word_is(name, capability->feature));
}

static void clear(struct draft *draft, cl_uint key)
{
    if (profile_number(&draft->profile, key))
        draft_set_number(draft, key, 0);
}

static void withdraw(struct draft *draft, const struct capability *capability, unsigned layer)
{
    draft_remove_names(draft, belongs_to, capability);
    clear(draft, capability->flag.key);
    for (const struct limit *limit = capability->limits; limit->key; limit++)
        clear(draft, limit->key);
    if (!capability->image_access)
        return;
    /* Only OpenCL 3.0 ties the lists to one kind of access, and what a real driver lists stays as it is. */
    bool is_drivers_list = draft->profile.is_captured && draft->formats_layer >= layer;
    if (capability->image_access == FORMATS_ANY_ACCESS || (draft->profile.version >= OPENCL(3, 0) && !is_drivers_list))
        formats_forbid(&draft->profile, capability->image_type, capability->image_access);
}

static void drop_newer_formats(struct profile *profile)
{
    if (profile->version < OPENCL(2, 0))
        formats_forbid(profile, 0, CL_MEM_KERNEL_READ_AND_WRITE);
    for (cl_mem_object_type type = CL_MEM_OBJECT_IMAGE2D_ARRAY;
         profile->version < OPENCL(1, 2) && type <= FORMATS_LAST_TYPE; type++)
        formats_forbid(profile, type, FORMATS_ANY_ACCESS);
}

void settle_capabilities(struct draft *draft)
{
    struct verdict verdicts[COUNT_OF(capabilities)];
    for (size_t i = 0; i < COUNT_OF(capabilities); i++) {
        const struct capability *capability = &capabilities[i];
        verdicts[i] = judge(draft, capability);
        for (size_t j = 0; j < i && capability->needs; j++)
            if (capabilities[j].feature && !strcmp(capabilities[j].feature, capability->needs) &&
                !verdicts[j].is_present)
                verdicts[i] = verdicts[j];
        /* A flag that nothing states answers 0. */
        if (verdicts[i].layer || query_is_core(&draft->profile, capability->flag.key))
            (verdicts[i].is_present ? grant : withdraw)(draft, capability, verdicts[i].layer);
    }
    drop_newer_formats(&draft->profile);
}
