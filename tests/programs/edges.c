/* Prints the status of calls at and past a device's limits, to compare a profile with the device that it stands for.
 * Whatever a driver accepts here is over in milliseconds. Left out, since NVIDIA's driver crashes on them: a local size
 * of 0, and a launch with an image that has not been set. */
#include "rig.h"

#include "base/words.h"

#include <stdarg.h>

#define XYZ(x, y, z) ((const size_t[]){x, y, z})

static size_t limit(cl_device_info name)
{
    size_t values[3] = {0};
    OK(clGetDeviceInfo(rig.device, name, sizeof values, values, NULL));
    return values[0];
}

static __attribute__((format(printf, 2, 3))) void show(cl_int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    printf(": %d\n", status);
}

/* Drivers may put off a failure until the command runs. */
static cl_int finished(cl_int status)
{
    return status ? status : clFinish(rig.queue);
}

/* Or until the object is first used. */
static cl_int used(cl_mem buffer, const cl_int *status)
{
    return buffer ? clEnqueueWriteBuffer(rig.queue, buffer, CL_TRUE, 0, 1, "", 0, NULL, NULL) : *status;
}

static cl_int image_used(cl_mem image, const cl_int *status)
{
    static const char pixel[16];
    return image
               ? clEnqueueWriteImage(rig.queue, image, CL_TRUE, XYZ(0, 0, 0), XYZ(1, 1, 1), 0, 0, pixel, 0, NULL, NULL)
               : *status;
}

static cl_int released(cl_mem mem, const cl_int *status)
{
    return mem ? clReleaseMemObject(mem) : *status;
}

static cl_int build(const char *source, const char *options, cl_kernel *kernel)
{
    cl_program program = clCreateProgramWithSource(rig.context, 1, &source, NULL, NULL);
    cl_int status = clBuildProgram(program, 0, NULL, options, NULL, NULL);
    *kernel = status ? NULL : clCreateKernel(program, "k", &status);
    OK(clReleaseProgram(program));
    return status;
}

static cl_int launch(cl_kernel kernel, cl_uint dimensions, const size_t *global, const size_t *local)
{
    return finished(clEnqueueNDRangeKernel(rig.queue, kernel, dimensions, NULL, global, local, 0, NULL, NULL));
}

static void ranges(void)
{
    cl_kernel any = NULL;
    cl_kernel fixed = NULL;
    OK(build("kernel void k(void) {}", NULL, &any));
    OK(build("kernel __attribute__((reqd_work_group_size(8, 4, 1))) void k(void) {}", NULL, &fixed));
    static const size_t sides[] = {1, 16, 64, 65, 256, 1024, 1025};
    for (size_t i = 0; i < COUNT_OF(sides) * COUNT_OF(sides) * 3; i++) {
        size_t local[3] = {1, 1, 1};
        local[i % 3] = sides[i / 3 % COUNT_OF(sides)];
        local[(i + 1) % 3] = sides[i / 3 / COUNT_OF(sides)];
        if (local[i % 3] > 1 && local[(i + 1) % 3] <= 65)
            show(launch(any, 3, local, local), "local %zu %zu %zu", local[0], local[1], local[2]);
    }
    for (cl_uint dimensions = 0; dimensions <= 4; dimensions++)
        show(launch(any, dimensions, (size_t[]){2, 2, 2, 2}, NULL), "%u dimensions", dimensions);
    show(launch(any, 1, XYZ(100, 1, 1), XYZ(64, 1, 1)), "uneven groups");
    show(launch(any, 1, XYZ(32, 1, 1), XYZ(64, 1, 1)), "a group over the range");
    show(launch(any, 1, XYZ(0, 1, 1), NULL), "an empty range");
    show(launch(any, 1, NULL, NULL), "no range");
    show(launch(any, 2, XYZ(1, 70000, 1), XYZ(1, 1, 1)), "70000 groups in y");
    show(launch(any, 3, XYZ(1, 1, 70000), XYZ(1, 1, 1)), "70000 groups in z");
    show(finished(
             clEnqueueNDRangeKernel(rig.queue, any, 1, XYZ(SIZE_MAX - 8, 0, 0), XYZ(64, 1, 1), NULL, 0, NULL, NULL)),
         "an offset that wraps");
    show(launch(fixed, 2, XYZ(16, 8, 1), XYZ(8, 4, 1)), "the required size");
    show(launch(fixed, 2, XYZ(16, 8, 1), XYZ(4, 8, 1)), "not the required size");
    show(launch(fixed, 2, XYZ(16, 8, 1), NULL), "no local size where one is required");
    show(launch(fixed, 1, XYZ(16, 1, 1), XYZ(8, 1, 1)), "too few dimensions for the required size");
    show(finished(clEnqueueTask(rig.queue, fixed, 0, NULL, NULL)), "a task with a required size");
}

/* Builds and launches a kernel with `count` parameters of a type, which all get the same value. */
static cl_int launch_with(size_t count, const char *type, const char *use, size_t size, const void *value)
{
    char *source = NULL;
    FILE *text = open_memstream(&source, &(size_t){0});
    fputs("kernel void k(global int *out", text);
    for (size_t i = 0; i < count; i++)
        fprintf(text, ", %s a%zu", type, i);
    fprintf(text, ") {\n#define USE(a) %s;\n", use);
    for (size_t i = 0; i < count; i++)
        fprintf(text, "USE(a%zu)\n", i);
    fputs("}", text);
    fclose(text);
    cl_kernel kernel = NULL;
    cl_int status = build(source, NULL, &kernel);
    free(source);
    for (cl_uint i = 0; status == CL_SUCCESS && i <= count; i++)
        status = clSetKernelArg(kernel, i, i ? size : sizeof(cl_mem), i ? value : &rig.buffer);
    return status ? status : launch(kernel, 1, XYZ(1, 1, 1), NULL);
}

static cl_int launch_source(const char *options, size_t number, const char *source)
{
    char all[128];
    snprintf(all, sizeof all, "%s -D N=%zu", options, number);
    cl_kernel kernel = NULL;
    cl_int status = build(source, all, &kernel);
    if (status == CL_SUCCESS)
        status = clSetKernelArg(kernel, 0, sizeof(cl_mem), &rig.buffer);
    return status ? status : launch(kernel, 1, XYZ(1, 1, 1), NULL);
}

static cl_mem make_image(cl_mem_flags flags, cl_image_format format, cl_image_desc desc, cl_int *status)
{
    return clCreateImage(rig.context, flags, &format, &desc, NULL, status);
}

static const cl_image_format bytes_format = {CL_R, CL_UNSIGNED_INT8};
static const cl_image_desc small = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 4};

static void resources(void)
{
    cl_mem image = make_image(0, bytes_format, small, NULL);
    cl_sampler sampler = clCreateSampler(rig.context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, NULL);
    for (size_t past = 0; past < 2; past++) {
        const char *side = past ? "past" : "at";
        size_t local = limit(CL_DEVICE_LOCAL_MEM_SIZE) + past;
        show(launch_with(1, "local char *", "a[*out] = 1; barrier(CLK_LOCAL_MEM_FENCE); *out = *a", local, NULL),
             "a local argument %s the limit", side);
        show(launch_source("", local,
                           "kernel void k(global int *out) {"
                           "local char a[N]; a[*out] = 1; barrier(CLK_LOCAL_MEM_FENCE); *out = a[out[1]]; }"),
             "a local variable %s the limit", side);
        size_t constant = limit(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE) + past;
        cl_mem buffer = clCreateBuffer(rig.context, CL_MEM_READ_ONLY, constant, NULL, NULL);
        show(launch_with(1, "constant char *", "out[2] = *a", sizeof(cl_mem), &buffer),
             "a constant buffer %s the limit", side);
        show(launch_source("", constant,
                           "constant char a[N] = {1, 2}; kernel void k(global int *out) { out[2] = a[out[3]]; }"),
             "a constant variable %s the limit", side);
        show(launch_with(limit(CL_DEVICE_MAX_CONSTANT_ARGS) + past, "constant char *", "out[2] += *a", sizeof(cl_mem),
                         &rig.buffer),
             "constant arguments %s the limit", side);
        show(launch_with(limit(CL_DEVICE_MAX_READ_IMAGE_ARGS) + past, "read_only image2d_t",
                         "out[2] += read_imageui(a, (int2)0).x", sizeof(cl_mem), &image),
             "images to read %s the limit", side);
        show(launch_with(limit(CL_DEVICE_MAX_WRITE_IMAGE_ARGS) + past, "write_only image2d_t",
                         "write_imageui(a, (int2)0, (uint4)1)", sizeof(cl_mem), &image),
             "images to write %s the limit", side);
        show(launch_with(limit(CL_DEVICE_MAX_SAMPLERS) + past, "sampler_t", "", sizeof(cl_sampler), &sampler),
             "samplers %s the limit", side);
        show(launch_with(limit(CL_DEVICE_MAX_PARAMETER_SIZE) / sizeof(cl_long16) - 1 + 2 * past, "long16",
                         "out[2] += a.s0", sizeof(cl_long16), &(cl_long16){{0}}),
             "bytes of arguments %s the limit", side);
    }
}

static void arguments(void)
{
    cl_kernel k = NULL;
    OK(build("kernel void k(global int *b, int v, local int *l, read_only image2d_t i, sampler_t s) {}", NULL, &k));
    cl_kernel plain = NULL;
    OK(build("kernel void k(int v) {}", NULL, &plain));
    show(launch(plain, 1, XYZ(1, 1, 1), NULL), "an argument that is not set");
    cl_mem image = make_image(CL_MEM_READ_ONLY, bytes_format, small, NULL);
    const struct {
        const char *name;
        const void *value;
    } values[] = {{"NULL", NULL}, {"zeros", &(cl_long2){{0}}}};
    for (cl_uint index = 0; index < 6; index++)
        for (size_t size = 0; size <= 16; size += size < 8 ? 4 : 8)
            for (size_t i = 0; i < COUNT_OF(values); i++)
                if (size != sizeof(void *) || index < 3 || index > 4)
                    show(clSetKernelArg(k, index, size, values[i].value), "argument %u, %zu bytes of %s", index, size,
                         values[i].name);
    show(clSetKernelArg(k, 3, sizeof(cl_mem), &image), "an image");
    show(clSetKernelArg(k, 3, sizeof(cl_mem), &rig.buffer), "a buffer for an image");
    show(clSetKernelArg(k, 0, sizeof(cl_mem), &image), "an image for a buffer");
    image = make_image(CL_MEM_WRITE_ONLY, bytes_format, small, NULL);
    show(clSetKernelArg(k, 3, sizeof(cl_mem), &image), "an image that cannot be read");
    show(clGetKernelArgInfo(k, 0, CL_KERNEL_ARG_NAME, 0, NULL, &(size_t){0}), "a name without -cl-kernel-arg-info");
}

static void builds(void)
{
    static const char *const options[] = {
        "-cl-std=CL1.0",
        "-cl-std=CL1.1",
        "-cl-std=CL1.2",
        "-cl-std=CL2.0",
        "-cl-std=CL3.0",
        "-cl-std=CL9.9",
        "-cl-nv-verbose",
        "-cl-nv-maxrregcount=32",
        "-cl-nv-opt-level=2",
        "-cl-mad-enable",
        "-cl-no-signed-zeros",
        "-cl-fp32-correctly-rounded-divide-sqrt",
        "-cl-opt-disable",
        "-cl-strict-aliasing",
        "-cl-uniform-work-group-size",
        "-cl-no-subgroup-ifp",
        "-w",
        "-Werror",
        "-Wall",
        "-g",
        "-O3",
        "-U A",
        "-DA=1",
        "-I /nowhere",
        "-nonsense",
        "nonsense",
        "-create-library",
    };
    for (size_t i = 0; i < COUNT_OF(options); i++)
        show(launch_source(options[i], 0, "kernel void k(global int *out) {}"), "%s", options[i]);
    static const char *const bodies[] = {
        "*out = (double)*out * 0.1",
        "half h = *out; *out = h * h",
        "*out = vload_half(0, (global half *)out)",
        "atom_add((global long *)out, 1)",
        "*out = get_sub_group_size()",
        "*out = work_group_reduce_add(1)",
        "*out = get_global_linear_id()",
        "int *p = out; *p = 0",
        "int missing(void); *out = missing()",
        "*out = nonsense",
        "int a[*out]",
        "asm(\"mov.u32 %0, %%laneid;\" : \"=r\"(*out))",
    };
    for (size_t i = 0; i < 2 * COUNT_OF(bodies); i++) {
        char source[256];
        const char *language = i % 2 ? "-cl-std=CL3.0" : "";
        snprintf(source, sizeof source, "kernel void k(global int *out) { %s; }", bodies[i / 2]);
        show(launch_source(language, 0, source), "{%s}%s", bodies[i / 2], language);
    }
}

static void memory(void)
{
    cl_int status = CL_SUCCESS;
    size_t largest = limit(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    size_t total = limit(CL_DEVICE_GLOBAL_MEM_SIZE);
    const size_t sizes[] = {0, 1, largest, largest + 1, total + 1, SIZE_MAX};
    static const char *const names[] = {"0", "1", "the largest size", "one more", "more than all", "SIZE_MAX"};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        cl_mem buffer = clCreateBuffer(rig.context, 0, sizes[i], NULL, &status);
        show(used(buffer, &status), "a buffer of %s", names[i]);
        released(buffer, &status);
    }
    cl_mem all[8];
    size_t count = word_min(total / largest + 1, COUNT_OF(all));
    for (size_t i = 0; i < count; i++)
        show(used(all[i] = clCreateBuffer(rig.context, 0, largest - largest / 16, NULL, &status), &status),
             "large buffer %zu", i + 1);
    for (size_t i = 0; i < count; i++)
        released(all[i], &status);
    static char host[4096];
    for (unsigned first = 0; first < 11; first++)
        for (unsigned second = first; second < 10 || second == first; second++) {
            cl_mem_flags flags = 1U << first | 1U << second;
            void *pointer = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) ? host : NULL;
            show(released(clCreateBuffer(rig.context, flags, 64, pointer, &status), &status), "flags 0x%lx", flags);
        }
    show(released(clCreateBuffer(rig.context, 0, 64, host, &status), &status), "a host pointer without a flag");
    show(released(clCreateBuffer(rig.context, CL_MEM_USE_HOST_PTR, 64, NULL, &status), &status), "no host pointer");
    cl_mem whole = clCreateBuffer(rig.context, 0, sizeof host, NULL, NULL);
    static const cl_buffer_region regions[] = {{0, 4096}, {0, 4097}, {0, 0},      {1, 8},   {128, 8},
                                               {256, 8},  {512, 8},  {512, 3585}, {4096, 1}};
    for (const cl_buffer_region *each = regions; each < regions + COUNT_OF(regions); each++) {
        size_t at = each->origin;
        size_t size = each->size;
        show(used(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, each, &status), &status),
             "a sub-buffer of %zu at %zu", size, at);
        show(clEnqueueReadBuffer(rig.queue, whole, CL_TRUE, at, size, host, 0, NULL, NULL), "a read of %zu at %zu",
             size, at);
        show(finished(clEnqueueFillBuffer(rig.queue, whole, host, 4, at, size, 0, NULL, NULL)), "a fill of %zu at %zu",
             size, at);
        show(finished(clEnqueueCopyBuffer(rig.queue, whole, whole, 0, at, size, 0, NULL, NULL)), "a copy of %zu to %zu",
             size, at);
        void *map = clEnqueueMapBuffer(rig.queue, whole, CL_TRUE, CL_MAP_READ, at, size, 0, NULL, NULL, &status);
        show(map ? clEnqueueUnmapMemObject(rig.queue, whole, map, 0, NULL, NULL) : status, "a map of %zu at %zu", size,
             at);
    }
    for (size_t size = 0; size <= 256; size += size < 4 ? 1 : size)
        show(finished(clEnqueueFillBuffer(rig.queue, whole, host, size, 0, 768, 0, NULL, NULL)), "a pattern of %zu",
             size);
}

static void images(void)
{
    cl_int status = CL_SUCCESS;
    static const struct {
        const char *name;
        cl_mem_object_type type;
        cl_device_info limits[4];
    } types[] = {
        {"1D", CL_MEM_OBJECT_IMAGE1D, {CL_DEVICE_IMAGE2D_MAX_WIDTH}},
        {"1D array", CL_MEM_OBJECT_IMAGE1D_ARRAY, {CL_DEVICE_IMAGE2D_MAX_WIDTH, 0, 0, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE}},
        {"2D", CL_MEM_OBJECT_IMAGE2D, {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT}},
        {"2D array",
         CL_MEM_OBJECT_IMAGE2D_ARRAY,
         {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT, 0, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE}},
        {"3D",
         CL_MEM_OBJECT_IMAGE3D,
         {CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_DEPTH}},
    };
    for (size_t i = 0; i < COUNT_OF(types) * 4 * 3; i++) {
        size_t type = i / 12;
        size_t axis = i / 3 % 4;
        size_t sizes[4] = {2, 2, 2, 2};
        if (!types[type].limits[axis])
            continue;
        sizes[axis] = i % 3 ? limit(types[type].limits[axis]) + i % 3 - 1 : 0;
        cl_image_desc desc = {.image_type = types[type].type,
                              .image_width = sizes[0],
                              .image_height = sizes[1],
                              .image_depth = sizes[2],
                              .image_array_size = sizes[3]};
        cl_mem image = make_image(0, bytes_format, desc, &status);
        show(sizes[axis] ? image_used(image, &status) : status, "%s with %zu in axis %zu", types[type].name,
             sizes[axis], axis);
    }
}

static void formats(void)
{
    cl_int status = CL_SUCCESS;
    static const cl_channel_order orders[] = {CL_R, CL_RG, CL_RGB, CL_RGBA, CL_BGRA, CL_LUMINANCE, CL_DEPTH, CL_sRGBA};
    static const cl_channel_type kinds[] = {CL_SNORM_INT8,      CL_SNORM_INT16,  CL_UNORM_INT8,
                                            CL_UNORM_SHORT_565, CL_SIGNED_INT32, CL_FLOAT};
    for (size_t i = 0; i < COUNT_OF(orders) * COUNT_OF(kinds); i++) {
        cl_image_format format = {orders[i / COUNT_OF(kinds)], kinds[i % COUNT_OF(kinds)]};
        show(image_used(make_image(CL_MEM_READ_ONLY, format, small, &status), &status), "format 0x%x 0x%x",
             format.image_channel_order, format.image_channel_data_type);
    }
    cl_image_desc of_buffer = small;
    of_buffer.buffer = rig.buffer;
    show(released(make_image(0, bytes_format, of_buffer, &status), &status), "2D from a buffer");
}

static void features(void)
{
    cl_int status = CL_SUCCESS;
    for (cl_queue_properties flags = 0; flags <= 16; flags++) {
        clCreateCommandQueueWithProperties(rig.context, rig.device,
                                           (cl_queue_properties[]){CL_QUEUE_PROPERTIES, flags, 0}, &status);
        show(status, "a queue with 0x%lx", flags);
    }
    static const cl_svm_mem_flags svm[] = {0, CL_MEM_READ_WRITE, CL_MEM_SVM_FINE_GRAIN_BUFFER, CL_MEM_SVM_ATOMICS};
    for (size_t i = 0; i < COUNT_OF(svm); i++)
        show(!clSVMAlloc(rig.context, svm[i], 64, 0), "SVM with 0x%lx is NULL", svm[i]);
    for (cl_uint alignment = 3; alignment < 10000; alignment = alignment == 3 ? 128 : 8 * alignment)
        show(!clSVMAlloc(rig.context, CL_MEM_READ_WRITE, 64, alignment), "SVM aligned to %u is NULL", alignment);
    show(released(clCreatePipe(rig.context, 0, 4, 4, NULL, &status), &status), "a pipe");
    clCreateProgramWithIL(rig.context, (cl_uint[]){0x07230203, 0x10000, 0, 1, 0}, 20, &status);
    show(status, "SPIR-V");
    clCreateProgramWithBuiltInKernels(rig.context, 1, &rig.device, "none", &status);
    show(status, "a built-in kernel");
    clCreateProgramWithBinary(rig.context, 1, &rig.device, &(size_t){4}, &(const cl_uchar *){(cl_uchar *)"junk"}, NULL,
                              &status);
    show(status, "a binary of junk");
    const cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
    show(clCreateSubDevices(rig.device, equally, 0, NULL, &(cl_uint){0}), "sub-devices");
    show(clGetHostTimer(rig.device, &(cl_ulong){0}), "the host's timer");
    show(clGetKernelSubGroupInfo(rig.add, rig.device, CL_KERNEL_MAX_NUM_SUB_GROUPS, 0, NULL, 8, &(size_t){0}, NULL),
         "sub-groups");
    cl_event event = NULL;
    show(clEnqueueMarkerWithWaitList(rig.queue, 0, &event, NULL), "a wait list with a count of 0");
    show(finished(clEnqueueTask(rig.queue, rig.add, 0, &event, NULL)), "the same for a launch");
    show(clEnqueueMarkerWithWaitList(rig.queue, 1, NULL, NULL), "a count without a wait list");
    OK(finished(rig_launch(rig.queue, NULL, &event)));
    show(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, &(cl_ulong){0}, NULL), "times without profiling");
    show(clSetCommandQueueProperty(rig.queue, CL_QUEUE_PROFILING_ENABLE, CL_TRUE, NULL), "changing a queue");
    for (cl_kernel_work_group_info name = CL_KERNEL_WORK_GROUP_SIZE; name <= CL_KERNEL_GLOBAL_WORK_SIZE; name++) {
        size_t values[3] = {0};
        status = clGetKernelWorkGroupInfo(rig.add, rig.device, name, sizeof values, values, NULL);
        show(status ? status : (cl_int)values[0], "a kernel's answer to 0x%x", name);
    }
}

const struct scenario scenarios[] = {
    {"ranges", ranges},   {"resources", resources}, {"arguments", arguments},
    {"builds", builds},   {"memory", memory},       {"images", images},
    {"formats", formats}, {"features", features},   {0},
};
