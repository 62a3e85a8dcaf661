/* The specification's rules of the form "a device that has this must have that". Of two files the later one decides.
 * Within one file nothing changes, since real drivers break these rules. */
#include "base/words.h"
#include "mock/profile/settle.h"

enum trait_id {
    PIPES,
    PIPES_FEATURE,
    GENERIC,
    GENERIC_FEATURE,
    SUB_GROUPS,
    SUB_GROUPS_FEATURE,
    SUB_GROUPS_EXTENSION,
    FORWARD_PROGRESS,
    FROM_BUFFER_EXTENSION,
    PITCH_ALIGNMENT,
    BASE_ALIGNMENT,
    ACQ_REL,
    ACQ_REL_FEATURE,
    SEQ_CST,
    SEQ_CST_FEATURE,
    DEVICE_SCOPE,
    DEVICE_SCOPE_FEATURE,
    ALL_DEVICES_SCOPE,
    ALL_DEVICES_SCOPE_FEATURE,
    TRAIT_COUNT
};

/* A name in a list, a bit of an answer, or else an answer that is not 0. */
static const struct trait {
    cl_uint key;
    const char *name;
    uint64_t bit;
} traits[TRAIT_COUNT] = {
    [PIPES] = {.key = CL_DEVICE_PIPE_SUPPORT},
    [PIPES_FEATURE] = {CL_DEVICE_OPENCL_C_FEATURES, .name = "__opencl_c_pipes"},
    [GENERIC] = {.key = CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT},
    [GENERIC_FEATURE] = {CL_DEVICE_OPENCL_C_FEATURES, .name = "__opencl_c_generic_address_space"},
    [SUB_GROUPS] = {.key = CL_DEVICE_MAX_NUM_SUB_GROUPS},
    [SUB_GROUPS_FEATURE] = {CL_DEVICE_OPENCL_C_FEATURES, .name = "__opencl_c_subgroups"},
    [SUB_GROUPS_EXTENSION] = {CL_DEVICE_EXTENSIONS, .name = "cl_khr_subgroups"},
    [FORWARD_PROGRESS] = {.key = CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS},
    [FROM_BUFFER_EXTENSION] = {CL_DEVICE_EXTENSIONS, .name = "cl_khr_image2d_from_buffer"},
    [PITCH_ALIGNMENT] = {.key = CL_DEVICE_IMAGE_PITCH_ALIGNMENT},
    [BASE_ALIGNMENT] = {.key = CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT},
    [ACQ_REL] = {CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, .bit = CL_DEVICE_ATOMIC_ORDER_ACQ_REL},
    [ACQ_REL_FEATURE] = {CL_DEVICE_OPENCL_C_FEATURES, .name = "__opencl_c_atomic_order_acq_rel"},
    [SEQ_CST] = {CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, .bit = CL_DEVICE_ATOMIC_ORDER_SEQ_CST},
    [SEQ_CST_FEATURE] = {CL_DEVICE_OPENCL_C_FEATURES, .name = "__opencl_c_atomic_order_seq_cst"},
    [DEVICE_SCOPE] = {CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, .bit = CL_DEVICE_ATOMIC_SCOPE_DEVICE},
    [DEVICE_SCOPE_FEATURE] = {CL_DEVICE_OPENCL_C_FEATURES, .name = "__opencl_c_atomic_scope_device"},
    [ALL_DEVICES_SCOPE] = {CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, .bit = CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES},
    [ALL_DEVICES_SCOPE_FEATURE] = {CL_DEVICE_OPENCL_C_FEATURES, .name = "__opencl_c_atomic_scope_all_devices"},
};

static const struct {
    enum trait_id trait, needed;
    bool is_mutual;
} needs[] = {
    {PIPES, PIPES_FEATURE, true},
    {GENERIC, GENERIC_FEATURE, true},
    {PIPES, GENERIC, false},
    {SUB_GROUPS, SUB_GROUPS_FEATURE, true},
    {SUB_GROUPS_EXTENSION, FORWARD_PROGRESS, false},
    {FORWARD_PROGRESS, SUB_GROUPS, false},
    {FROM_BUFFER_EXTENSION, PITCH_ALIGNMENT, true},
    {PITCH_ALIGNMENT, BASE_ALIGNMENT, true},
    {ACQ_REL, ACQ_REL_FEATURE, true},
    {SEQ_CST, SEQ_CST_FEATURE, true},
    {DEVICE_SCOPE, DEVICE_SCOPE_FEATURE, true},
    {ALL_DEVICES_SCOPE, ALL_DEVICES_SCOPE_FEATURE, true},
};

static bool has(const struct profile *profile, const struct trait *trait)
{
    return trait->name ? profile_has(profile, trait->name)
                       : (profile_number(profile, trait->key) & (trait->bit ? trait->bit : UINT64_MAX)) != 0;
}

static bool is_named(struct word word, const void *name)
{
    return word_is(word, name);
}

static void change(struct draft *draft, const struct trait *trait, bool is_present)
{
    uint64_t others = trait->bit ? profile_number(&draft->profile, trait->key) & ~trait->bit : 0;
    if (!trait->name)
        draft_set_number(draft, trait->key, others | (is_present ? word_max(trait->bit, 1) : 0));
    else if (is_present)
        draft_add_name(draft, trait->key, trait->name);
    else
        draft_remove_names(draft, is_named, trait->name);
}

/* `layers` has the one that decided each trait. Returns whether something changed, which then has a later layer. */
static bool meet(struct draft *draft, unsigned *layers, enum trait_id trait, enum trait_id needed)
{
    const struct profile *profile = &draft->profile;
    if (layers[trait] == layers[needed] || !has(profile, &traits[trait]) || has(profile, &traits[needed]) ||
        !query_is_offered(profile, query_of(traits[trait].key)) ||
        !query_is_offered(profile, query_of(traits[needed].key)))
        return false;
    bool gains = layers[trait] > layers[needed];
    change(draft, &traits[gains ? needed : trait], gains);
    layers[trait] = layers[needed] = (unsigned)word_max(layers[trait], layers[needed]);
    return true;
}

void settle_needs(struct draft *draft)
{
    unsigned layers[TRAIT_COUNT];
    for (size_t i = 0; i < TRAIT_COUNT; i++)
        layers[i] = draft_layer(draft, traits[i].key);
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t i = 0; i < COUNT_OF(needs); i++)
            has_changed |= meet(draft, layers, needs[i].trait, needs[i].needed) ||
                           (needs[i].is_mutual && meet(draft, layers, needs[i].needed, needs[i].trait));
    }
}
