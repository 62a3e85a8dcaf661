/* What a profile advertises and the mock cannot do. */
#include "api/api.h"
#include "cli/profile.h"
#include "mock/profile/answers.h"
#include "mock/profile/queries.h"

#include <glib.h>

#define ON_POCL "run on pocl kernels that use "

/* The mock has their functions, or they only add queries or hints. */
static const char *const served_extensions[] = {
    "cl_khr_icd",
    "cl_khr_create_command_queue",
    "cl_khr_extended_versioning",
    "cl_khr_device_uuid",
    "cl_khr_pci_bus_info",
    "cl_*_device_attribute_query",
    "cl_nv_pragma_unroll",
    "cles_khr_int64",
    "cl_khr_il_program",
    "cl_khr_*_hints",
    "cl_khr_spirv_queries",
    "cl_khr_image2d_from_buffer",
};

/* They add host functions. */
static const char *const host_extensions[] = {
    "cl_*_sharing*",
    "cl_khr_gl_*",
    "cl_*_egl_*",
    "cl_khr_command_buffer*",
    "cl_khr_semaphore",
    "cl_khr_external_*",
    "cl_*unified_s*",
    "cl_khr_spir",
    "cl_khr_subgroups",
    "cl_khr_suggested_local_work_size",
    "cl_khr_terminate_context",
    "cl_ext_device_fission",
    "cl_ext_migrate_memobject",
    "cl_ext_buffer_device_address",
    "cl_ext_image_requirements_info",
};

/* `mask` is the bits that matter in the answer. */
static const struct {
    cl_uint key;
    uint64_t mask;
    const char *gap;
} advertised[] = {
    {CL_DEVICE_IL_VERSION, UINT8_MAX,
     "run kernels in SPIR-V, unless --reference names a pocl that takes it (CL_DEVICE_IL_VERSION)"},
    {CL_DEVICE_BUILT_IN_KERNELS, UINT8_MAX, "run built-in kernels (CL_DEVICE_BUILT_IN_KERNELS)"},
    {CL_DEVICE_MAX_ON_DEVICE_QUEUES, UINT64_MAX, "make device-side queues (CL_DEVICE_MAX_ON_DEVICE_QUEUES)"},
    {CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, UINT64_MAX,
     "enqueue from a kernel (CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES)"},
    {CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_FINE_GRAIN_SYSTEM,
     "share all of the host's memory (CL_DEVICE_SVM_FINE_GRAIN_SYSTEM)"},
    {CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_ATOMICS,
     "share atomics between a running kernel and the host (CL_DEVICE_SVM_ATOMICS)"},
    {CL_DEVICE_ADDRESS_BITS, 32, "give kernels 32-bit addresses (CL_DEVICE_ADDRESS_BITS)"},
    {CL_DEVICE_HALF_FP_CONFIG, UINT64_MAX, ON_POCL "half arithmetic (CL_DEVICE_HALF_FP_CONFIG)"},
    {CL_DEVICE_MAX_NUM_SUB_GROUPS, UINT64_MAX, ON_POCL "sub-groups (CL_DEVICE_MAX_NUM_SUB_GROUPS)"},
    {CL_DEVICE_MAX_PIPE_ARGS, UINT64_MAX, ON_POCL "pipes (CL_DEVICE_MAX_PIPE_ARGS)"},
    {CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, UINT64_MAX,
     ON_POCL "program-scope variables (CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE)"},
};

/* OpenCL 2.x has these without a query. */
static const struct {
    cl_uint key;
    const char *what;
} optional_again[] = {
    {CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, "work-group collectives"},
    {CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, "generic pointers"},
    {CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, "non-uniform work-groups"},
};

static bool matches(const char *name, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (g_pattern_match_simple(patterns[i], name))
            return true;
    return false;
}

static void add_extension_gap(json_t *gaps, const char *name, const struct profile *reference)
{
    if (matches(name, served_extensions, G_N_ELEMENTS(served_extensions)))
        return;
    if (matches(name, host_extensions, G_N_ELEMENTS(host_extensions)))
        json_array_append_new(gaps, json_sprintf("serve the host's side of %s", name));
    else if (!g_str_has_prefix(name, "cl_khr_") && !g_str_has_prefix(name, "cl_ext_"))
        json_array_append_new(gaps, json_sprintf("serve the vendor's extension %s", name));
    else if (!profile_has(reference, name))
        json_array_append_new(gaps, json_sprintf(ON_POCL "%s", name));
}

static void add_extension_gaps(json_t *gaps, const struct profile *profile, const struct profile *reference)
{
    g_autofree char *all = g_strjoin(" ", profile_text(profile, CL_DEVICE_EXTENSIONS),
                                     profile_text(profile, CL_PLATFORM_EXTENSIONS), NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (struct word word = {all, 0}; word_next(&word);) {
        char *name = g_strndup(word.start, word.length);
        if (g_hash_table_add(seen, name))
            add_extension_gap(gaps, name, reference);
    }
}

static bool has_format(const struct profile *profile, cl_image_format format)
{
    for (size_t i = 0; i < profile->format_count; i++)
        if (memcmp(&profile->formats[i].format, &format, sizeof format) == 0)
            return true;
    return false;
}

static void append_constant(GString *text, enum api_type_id type, cl_uint value)
{
    const struct api_member *constant = api_find_member(&api_types[type], value);
    if (constant)
        g_string_append_printf(text, " %s", constant->name);
    else
        g_string_append_printf(text, " 0x%X", value);
}

/* One line for each channel order. Formats are sorted by their order, then by their channel type. */
static void add_format_gaps(json_t *gaps, const struct profile *profile, const struct profile *reference)
{
    g_autoptr(GString) types = g_string_new(NULL);
    for (size_t i = 0; i < profile->format_count; i++) {
        cl_image_format format = profile->formats[i].format;
        cl_image_format next = i + 1 < profile->format_count ? profile->formats[i + 1].format : (cl_image_format){0};
        if (memcmp(&format, &next, sizeof next) != 0 && !has_format(reference, format))
            append_constant(types, API_TYPE_CHANNEL_TYPE, format.image_channel_data_type);
        if (next.image_channel_order == format.image_channel_order || types->len == 0)
            continue;
        g_autoptr(GString) order = g_string_new(NULL);
        append_constant(order, API_TYPE_CHANNEL_ORDER, format.image_channel_order);
        json_array_append_new(gaps, json_sprintf(ON_POCL "images of%s with%s", order->str, types->str));
        g_string_truncate(types, 0);
    }
}

json_t *profile_gaps(const struct profile *profile, const struct profile *reference)
{
    json_t *gaps = json_array();
    add_extension_gaps(gaps, profile, reference);
    if (!profile_number(profile, CL_DEVICE_ENDIAN_LITTLE))
        json_array_append_new(gaps, json_string("give kernels big-endian memory (CL_DEVICE_ENDIAN_LITTLE)"));
    for (size_t i = 0; i < G_N_ELEMENTS(advertised); i++)
        if (profile_number(profile, advertised[i].key) & advertised[i].mask)
            json_array_append_new(gaps, json_string(advertised[i].gap));
    for (size_t i = 0; i < G_N_ELEMENTS(optional_again); i++) {
        bool is_mandatory = CL_VERSION_MAJOR(profile->version) == 2;
        if (is_mandatory || profile_number(profile, optional_again[i].key))
            json_array_append_new(gaps,
                                  json_sprintf(ON_POCL "%s (%s)", optional_again[i].what,
                                               is_mandatory ? "OpenCL 2" : query_of(optional_again[i].key)->name));
    }
    if (profile->macro_count)
        json_array_append_new(gaps, json_string(ON_POCL "the inline assembly or the built-in functions of the "
                                                        "vendor that the profile's macros stand for"));
    add_format_gaps(gaps, profile, reference);
    return gaps;
}
