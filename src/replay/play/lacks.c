#include "replay/play/lacks.h"

#define LACK(...) g_string_append_printf(lacks, "\n  " __VA_ARGS__)

static bool has_format(const struct stage *stage, cl_context context, const struct image_need *need)
{
    const cl_icd_dispatch *cl = &stage->table.cl;
    cl_uint count = 0;
    if (!context || cl->clGetSupportedImageFormats(context, need->access, need->type, 0, NULL, &count) || count == 0)
        return false;
    g_autofree cl_image_format *formats = g_new0(cl_image_format, count);
    cl->clGetSupportedImageFormats(context, need->access, need->type, count, formats, NULL);
    for (cl_uint i = 0; i < count; i++)
        if (memcmp(&formats[i], &need->format, sizeof *formats) == 0)
            return true;
    return false;
}

static void list_formats(GString *lacks, const GArray *images, const struct stage *stage, cl_device_id device)
{
    cl_context context = stage->table.cl.clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    for (guint i = 0; i < images->len; i++) {
        const struct image_need *need = &g_array_index(images, struct image_need, i);
        if (!has_format(stage, context, need))
            LACK("the format %s, %s for a %s", API_NAME(CHANNEL_ORDER, need->format.image_channel_order),
                 API_NAME(CHANNEL_TYPE, need->format.image_channel_data_type), API_NAME(MEM_TYPE, need->type));
    }
    if (context)
        stage->table.cl.clReleaseContext(context);
}

static void list_limits(GString *lacks, const struct needs *needs, const struct stage *stage, cl_device_id device)
{
    const struct {
        cl_device_info name;
        uint64_t needed;
    } limits[] = {
        {CL_DEVICE_MAX_MEM_ALLOC_SIZE, needs->allocation_bytes},
        {CL_DEVICE_MAX_WORK_GROUP_SIZE, needs->group_size},
        {CL_DEVICE_IMAGE2D_MAX_WIDTH, needs->image_size[0][0]},
        {CL_DEVICE_IMAGE2D_MAX_HEIGHT, needs->image_size[0][1]},
        {CL_DEVICE_IMAGE3D_MAX_WIDTH, needs->image_size[1][0]},
        {CL_DEVICE_IMAGE3D_MAX_HEIGHT, needs->image_size[1][1]},
        {CL_DEVICE_IMAGE3D_MAX_DEPTH, needs->image_size[1][2]},
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        uint64_t limit = limits[i].needed ? stage_number(stage, device, limits[i].name) : 0;
        if (limit < limits[i].needed)
            LACK("a %s of %" G_GUINT64_FORMAT "; it has %" G_GUINT64_FORMAT, API_NAME(DEVICE_INFO, limits[i].name),
                 limits[i].needed, limit);
    }
    uint64_t alignment = stage_number(stage, device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
    uint64_t needed = needs->sub_buffer_offsets & -needs->sub_buffer_offsets;
    if (needed && needed < alignment)
        LACK("sub-buffers at multiples of %" G_GUINT64_FORMAT " bytes; it wants multiples of %" G_GUINT64_FORMAT,
             needed, alignment);
}

static void list_flags(GString *lacks, const struct needs *needs, const struct stage *stage, cl_device_id device)
{
    const struct {
        const char *what;
        cl_device_info name;
        uint64_t any_of; /* 0 if it is not needed */
    } features[] = {
        {"coarse-grained SVM", CL_DEVICE_SVM_CAPABILITIES, needs->svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER},
        {"fine-grained SVM", CL_DEVICE_SVM_CAPABILITIES, needs->svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER},
        {"out-of-order queues", CL_DEVICE_QUEUE_ON_HOST_PROPERTIES,
         needs->queue_flags & CL_QUEUE_ON_DEVICE ? 0 : needs->queue_flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE},
        {"queues on the device", CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE,
         needs->queue_flags & CL_QUEUE_ON_DEVICE ? UINT64_MAX : 0},
        {"double precision", CL_DEVICE_DOUBLE_FP_CONFIG, needs->has_doubles ? UINT64_MAX : 0},
        {"sub-devices", CL_DEVICE_PARTITION_MAX_SUB_DEVICES,
         needs->functions[API_clCreateSubDevices] ? ~UINT64_C(1) : 0},
        {"pipes", CL_DEVICE_MAX_PIPE_ARGS, needs->functions[API_clCreatePipe] ? UINT64_MAX : 0},
        {"programs in IL", CL_DEVICE_IL_VERSION,
         needs->functions[API_clCreateProgramWithIL] || needs->functions[API_clCreateProgramWithILKHR] ? UINT8_MAX : 0},
    };
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (features[i].any_of && !(stage_number(stage, device, features[i].name) & features[i].any_of))
            LACK("%s", features[i].what);
}

void lacks_list(GString *lacks, const struct needs *needs, struct stage *stage, cl_device_id device,
                bool takes_binaries)
{
    for (const struct api_function *each = api_functions; each < api_functions + API_FUNCTION_COUNT; each++)
        if (needs->functions[each->id] && !stage_find(stage, &(const struct api_function *){each}))
            LACK("the function %s", each->name);
    list_flags(lacks, needs, stage, device);
    if (needs->images && !stage_number(stage, device, CL_DEVICE_IMAGE_SUPPORT)) {
        LACK("images");
        return;
    }
    if (needs->images)
        list_formats(lacks, needs->images, stage, device);
    list_limits(lacks, needs, stage, device);
    if (needs->bare_binary && !takes_binaries)
        LACK("a source for program#%" G_GUINT64_FORMAT ", which is another driver's binary. Record again with the "
             "program's cache of kernels empty or off (PyOpenCL: PYOPENCL_NO_CACHE=1), or give the source with "
             "--replace-program",
             needs->bare_binary);
}
