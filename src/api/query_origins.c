#include "api/query_origins.h"

#include "base/words.h"

/* Khronos hands out constants in runs. The first row that holds a key applies. */
static const struct origin {
    cl_uint first, last;
    cl_version since;      /* 0 if it is in no core */
    const char *extension; /* that has it too, or NULL */
} origins[] = {
    {CL_PLATFORM_PROFILE, CL_PLATFORM_EXTENSIONS, OPENCL(1, 0), NULL},
    {CL_PLATFORM_HOST_TIMER_RESOLUTION, CL_PLATFORM_HOST_TIMER_RESOLUTION, OPENCL(2, 1), NULL},
    {CL_PLATFORM_NUMERIC_VERSION, CL_PLATFORM_EXTENSIONS_WITH_VERSION, OPENCL(3, 0), "cl_khr_extended_versioning"},
    {CL_DEVICE_TYPE, CL_DEVICE_PLATFORM, OPENCL(1, 0), NULL},
    {CL_DEVICE_DOUBLE_FP_CONFIG, CL_DEVICE_DOUBLE_FP_CONFIG, OPENCL(1, 2), "cl_khr_fp64"},
    {CL_DEVICE_HALF_FP_CONFIG, CL_DEVICE_HALF_FP_CONFIG, 0, "cl_khr_fp16"},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, CL_DEVICE_OPENCL_C_VERSION, OPENCL(1, 1), NULL},
    {CL_DEVICE_LINKER_AVAILABLE, CL_DEVICE_PRINTF_BUFFER_SIZE, OPENCL(1, 2), NULL},
    {CL_DEVICE_IMAGE_PITCH_ALIGNMENT, CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, OPENCL(2, 0),
     "cl_khr_image2d_from_buffer"},
    {CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, OPENCL(2, 0), NULL},
    {CL_DEVICE_IL_VERSION, CL_DEVICE_IL_VERSION, OPENCL(2, 1), "cl_khr_il_program"},
    {CL_DEVICE_MAX_NUM_SUB_GROUPS, CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, OPENCL(2, 1), NULL},
    {CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR, CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR, 0, "cl_khr_extended_versioning"},
    {CL_DEVICE_NUMERIC_VERSION, CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, OPENCL(3, 0), "cl_khr_extended_versioning"},
    {CL_DEVICE_UUID_KHR, CL_DEVICE_NODE_MASK_KHR, OPENCL(3, 1), "cl_khr_device_uuid"},
    {CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, OPENCL(3, 0), NULL},
    {CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR,
     CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR, OPENCL(3, 1),
     "cl_khr_integer_dot_product"},
    {API_SPIRV_INSTRUCTION_SETS, API_SPIRV_CAPABILITIES, OPENCL(3, 1), "cl_khr_spirv_queries"},
};

/* The other queries tell their extension by a part of their name. The first row that matches applies. */
static const struct {
    const char *part;
    const char *extension; /* the start of its name */
} families[] = {
    {"_NV", "cl_nv_"},
    {"_AMD", "cl_amd_"},
    {"_INTEL", "cl_intel_"},
    {"_ARM", "cl_arm_"},
    {"_IMG", "cl_img_"},
    {"_QCOM", "cl_qcom_"},
    {"_SEMAPHORE_TYPES", "cl_khr_semaphore"},
    {"_SEMAPHORE_", "cl_khr_external_semaphore"},
    {"_EXTERNAL_MEMORY_", "cl_khr_external_memory"},
    {"_MUTABLE_DISPATCH_", "cl_khr_command_buffer_mutable_dispatch"},
    {"PLATFORM_COMMAND_BUFFER_", "cl_khr_command_buffer_multi_device"},
    {"_SYNC_DEVICES_", "cl_khr_command_buffer_multi_device"},
    {"_UNLOADABLE_", "cl_khr_icd_unloadable"},
    {"_SVM_TYPE_", "cl_khr_unified_svm"},
    {"_KERNEL_CLOCK_", "cl_khr_kernel_clock"},
    {"_FP_ATOMIC_", "cl_ext_float_atomics"},
    {"_COMMAND_BUFFER_", "cl_khr_command_buffer"},
    {"_PCI_BUS_INFO_", "cl_khr_pci_bus_info"},
    {"_SPIR_", "cl_khr_spir"},
    {"_TERMINATE_", "cl_khr_terminate_context"},
    {"_NAMED_BARRIER_", "cl_khr_subgroup_named_barrier"},
    {"_CXX_FOR_OPENCL_", "cl_ext_cxx_for_opencl"},
    {"_PARTITION_TYPES_EXT", "cl_ext_device_fission"},
    {"_AFFINITY_DOMAINS_EXT", "cl_ext_device_fission"},
};

static const struct origin *origin_of(cl_uint key)
{
    for (const struct origin *origin = origins; origin < origins + COUNT_OF(origins); origin++)
        if (key >= origin->first && key <= origin->last)
            return origin;
    return NULL;
}

const char *api_query_extension(const struct api_member *query)
{
    const struct origin *origin = origin_of(query->value);
    for (size_t i = 0; !origin && i < COUNT_OF(families); i++)
        if (strstr(query->name, families[i].part))
            return families[i].extension;
    return origin ? origin->extension : NULL;
}

cl_version api_query_since(cl_uint key)
{
    const struct origin *origin = origin_of(key);
    return origin ? origin->since : 0;
}

bool api_query_is_core(cl_uint key, cl_version version)
{
    cl_version since = api_query_since(key);
    return since && since <= version;
}

bool api_query_is_defined(const struct api_member *query, cl_version version, const char *extensions)
{
    if (api_query_is_core(query->value, version))
        return true;
    const char *extension = api_query_extension(query);
    return extension ? strstr(extensions, extension) != NULL : !origin_of(query->value);
}

bool api_query_is_trait(const struct api_member *query)
{
    const struct api_type *type = query->type->kind == API_KIND_ARRAY ? query->type->element : query->type;
    return type->kind != API_KIND_HANDLE && type->kind != API_KIND_PROPERTIES && type->kind != API_KIND_ADDRESS &&
           query->value != CL_PLATFORM_ICD_SUFFIX_KHR && query->value != CL_DEVICE_REFERENCE_COUNT &&
           query->value != CL_DEVICE_REFERENCE_COUNT_EXT;
}
